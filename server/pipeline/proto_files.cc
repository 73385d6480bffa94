#include "pipeline/proto_files.h"

#include <google/protobuf/compiler/importer.h>
#include <google/protobuf/descriptor.pb.h>
#include <google/protobuf/io/tokenizer.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <set>
#include <system_error>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "codec/messages/newer_protos.h"
#include "pipeline/source.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;
namespace pb = google::protobuf;

absl::Status Refuse(const auto&... parts) {
  return Failure(ProblemKind::kPipeline, absl::StrCat(parts...));
}

absl::Status Unreadable(const fs::path& path, const std::error_code& error) {
  return Refuse("can't read ", Printable(path.string()), ": ", error.message());
}

absl::StatusOr<std::string> ReadWhole(const fs::path& path) {
  // Comments take far more room than the descriptors do.
  constexpr size_t kMaxBytes = 64 * kMiB;
  std::ifstream file(path, std::ios::binary);
  std::string bytes;
  for (std::array<char, 16 * kKiB> piece{}; file && bytes.size() <= kMaxBytes;)
    bytes.append(piece.data(), file.read(piece.data(), piece.size()).gcount());
  if (bytes.size() > kMaxBytes)
    return Refuse(Printable(path.string()), " is larger than ", FormatSize(kMaxBytes));
  if (!file.eof() || file.bad()) return Unreadable(path, {errno, std::generic_category()});
  return bytes;
}

const pb::FileDescriptor* BuiltIn(const std::string& name) {
  return name.starts_with("google/protobuf/")
             ? pb::DescriptorPool::generated_pool()->FindFileByName(name)
             : nullptr;
}

fs::path RealPath(const fs::path& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(path, error), error);
  return error ? path : real;
}

// Protobuf counts both from 0, and a tab takes it to the next multiple of 8.
size_t OffsetOf(const std::string& text, int line, int column) {
  constexpr int kTabWidth = 8;
  size_t offset = 0;
  for (; line > 0 && offset < text.size(); ++offset) line -= text[offset] == '\n' ? 1 : 0;
  for (int at = 0; at < column && offset < text.size(); ++offset)
    at += text[offset] == '\t' ? kTabWidth - at % kTabWidth : 1;
  return offset;
}

// The offset of the word `edition`, if a file starts with that.
std::optional<size_t> FindEdition(const std::string& text) {
  // The parser reports them.
  class NoErrors final : public pb::io::ErrorCollector {
    void AddError(int /*line*/, int /*column*/, const std::string& /*message*/) override {}
  } errors;
  pb::io::ArrayInputStream input(text.data(), static_cast<int>(text.size()));
  pb::io::Tokenizer tokens(&input, &errors);
  if (!tokens.Next() || tokens.current().text != "edition") return std::nullopt;
  return OffsetOf(text, tokens.current().line, tokens.current().column);
}

// The files by the names that descriptors know them by. A file on disk has one name, however its
// importers spell it, or else its types would be defined twice.
class ProtoFiles final : public pb::DescriptorDatabase,
                         private pb::compiler::SourceTree,
                         private pb::compiler::MultiFileErrorCollector {
 public:
  explicit ProtoFiles(const std::vector<std::string>& folders)
      : folders_(folders.begin(), folders.end()) {
    parser_.RecordErrorsTo(this);
  }

  absl::Status AddSet(const fs::path& path) {
    ASSIGN_OR_RETURN(const std::string bytes, ReadWhole(path));
    pb::FileDescriptorSet set;
    if (!set.ParseFromString(bytes) || set.file().empty()) {
      return Refuse(Printable(path.string()),
                    " is no descriptor set, such as protoc writes with --descriptor_set_out, and "
                    "its name doesn't end in .proto");
    }
    for (pb::FileDescriptorProto& file : *set.mutable_file()) {
      if (BuiltIn(file.name()) != nullptr) continue;
      file.clear_source_code_info();
      const auto [known, is_new] = compiled_.try_emplace(file.name(), path, file);
      if (is_new) wanted_.push_back(file.name());
      if (known->second.second.SerializeAsString() == file.SerializeAsString()) continue;
      return Refuse(Printable(known->second.first.string()), " and ", Printable(path.string()),
                    " have different files named ", Code(file.name()));
    }
    return absl::OkStatus();
  }

  // After all the sets.
  void AddText(const fs::path& path) {
    fs::path name = path.filename();
    for (const fs::path& folder : folders_) {
      const fs::path inside = fs::absolute(path).lexically_normal().lexically_relative(
          fs::absolute(folder).lexically_normal());
      if (inside.empty() || *inside.begin() == "..") continue;
      name = inside;
      break;
    }
    beside_.insert(path.parent_path());
    if (BuiltIn(name) == nullptr) wanted_.push_back(Register(path, name));
  }

  // Once a file has been added this way, no file is read from disk.
  void AddFromMemory(const std::string& name, const std::string& text) {
    texts_[name] = text;
    paths_[name] = name;
    wanted_.push_back(name);
  }

  absl::StatusOr<std::string> Build() {
    pb::DescriptorPool pool(this, parser_.GetValidationErrorCollector());
    std::vector<const pb::FileDescriptor*> files;
    for (const std::string& name : wanted_) {
      files.push_back(pool.FindFileByName(name));
      RETURN_IF_ERROR(status_);
      if (files.back() == nullptr) return Refuse("the descriptor of ", Code(name), " is wrong");
    }
    pb::FileDescriptorSet set;
    std::set<const pb::FileDescriptor*> seen;
    for (size_t i = 0; i < files.size(); ++i) {
      const pb::FileDescriptor& file = *files[i];
      if (BuiltIn(file.name()) != nullptr || !seen.insert(&file).second) continue;
      pb::FileDescriptorProto& copy = *set.add_file();
      file.CopyTo(&copy);
      RestoreFieldNames(copy);
      for (int k = 0; k < file.dependency_count(); ++k) files.push_back(file.dependency(k));
    }
    return set.SerializeAsString();
  }

  void ListPaths(std::vector<std::string>& paths) const {
    for (const auto& [name, path] : paths_) paths.push_back(path);
  }

 private:
  bool FindFileByName(const std::string& name, pb::FileDescriptorProto* file) override {
    if (const pb::FileDescriptor* own = BuiltIn(name)) {
      own->CopyTo(file);
      return true;
    }
    if (const auto found = compiled_.find(name); found != compiled_.end()) {
      *file = found->second.second;
    } else if (!paths_.contains(name) || !parser_.FindFileByName(name, file)) {
      return false;
    }
    if (const std::string fault = FaultOfNewerProto(*file); !fault.empty()) Fail(name, 0, fault);
    AdaptToLibrary(*file);
    for (std::string& import : *file->mutable_dependency()) import = Resolve(import, name);
    return status_.ok();
  }
  bool FindFileContainingSymbol(const std::string& /*symbol*/,
                                pb::FileDescriptorProto* /*file*/) override {
    return false;
  }
  bool FindFileContainingExtension(const std::string& /*type*/, int /*number*/,
                                   pb::FileDescriptorProto* /*file*/) override {
    return false;
  }

  pb::io::ZeroCopyInputStream* Open(const std::string& name) override {
    const fs::path& path = paths_.at(name);
    const absl::StatusOr<std::string> bytes = texts_.empty() ? ReadWhole(path) : texts_.at(name);
    status_.Update(bytes.status());
    if (!bytes.ok()) return nullptr;
    const std::string& text =
        sources_.try_emplace(name, path.string(), *bytes).first->second.text();
    if (const std::optional<size_t> at = FindEdition(text))
      Fail(name, *at, std::string(kEditionsRefusal));
    return new pb::io::ArrayInputStream(text.data(), static_cast<int>(text.size()));
  }

  void AddError(const std::string& name, int line, int column,
                const std::string& message) override {
    const auto source = sources_.find(name);
    Fail(name, source == sources_.end() ? 0 : OffsetOf(source->second.text(), line, column),
         Printable(Shorten(message, kKiB)));
  }

  void Fail(const std::string& name, size_t offset, const std::string& message) {
    if (const auto source = sources_.find(name); source != sources_.end())
      return status_.Update(source->second.FailureAt(offset, message));
    const auto set = compiled_.find(name);
    status_.Update(
        Refuse(set == compiled_.end() ? "" : Printable(set->second.first.string()) + ": ", "in ",
               Code(name), ": ", message));
  }

  // Returns the file's name, which is `name` if it has none yet and that is free.
  std::string Register(const fs::path& path, const std::string& name) {
    const fs::path real = RealPath(path);
    const bool is_taken = paths_.contains(name) || compiled_.contains(name);
    const auto [known, is_new] = names_.try_emplace(real, is_taken ? real.string() : name);
    if (is_new) paths_[known->second] = path;
    return known->second;
  }

  // Returns the name of the imported file, or "" if there is none.
  std::string Locate(const std::string& import, const std::string& importer) {
    if (!texts_.empty()) {
      const std::string name = fs::path(import).filename();
      return texts_.contains(name) ? name : "";
    }
    std::vector<fs::path> folders = folders_;
    if (paths_.contains(importer)) folders.push_back(paths_.at(importer).parent_path());
    folders.insert(folders.end(), beside_.begin(), beside_.end());
    // As protoc does.
    if (folders_.empty()) folders.emplace_back();
    for (const fs::path& folder : folders) {
      std::error_code error;
      if (fs::is_regular_file(folder / import, error)) return Register(folder / import, import);
    }
    return "";
  }

  std::string Resolve(const std::string& import, const std::string& importer) {
    if (compiled_.contains(import) || BuiltIn(import) != nullptr) return import;
    if (std::string name = Locate(import, importer); !name.empty()) return name;
    const auto source = sources_.find(importer);
    size_t offset = 0;
    for (const char* quote : {"\"", "'"}) {
      if (source == sources_.end()) break;
      const size_t found = source->second.text().find(quote + import + quote);
      if (found != std::string::npos) offset = found;
    }
    const char* advice = "put it under a folder of --proto-path, or of a server's types/";
    if (source == sources_.end()) advice = "protoc adds imports with --include_imports";
    if (!texts_.empty()) advice = "add that file too";
    Fail(importer, offset, absl::StrCat("can't find the import ", Code(import), "; ", advice));
    return import;
  }

  const std::vector<fs::path> folders_;
  std::set<fs::path> beside_;
  pb::compiler::SourceTreeDescriptorDatabase parser_{this};
  std::vector<std::string> wanted_;
  // By name: the files of sets, each with its set's path; and those on disk.
  std::map<std::string, std::pair<fs::path, pb::FileDescriptorProto>> compiled_;
  std::map<std::string, fs::path> paths_;
  std::map<std::string, Source> sources_;
  std::map<std::string, std::string> texts_;
  // By real path.
  std::map<fs::path, std::string> names_;
  // The first failure.
  absl::Status status_;
};

bool IsText(const fs::path& path) {
  return absl::EqualsIgnoreCase(path.extension().string(), ".proto");
}

absl::Status FindBelow(const fs::path& folder, std::set<fs::path>& visited,
                       std::vector<std::string>& files) {
  constexpr std::array kSetTypes = {".binpb", ".pb", ".desc", ".protoset"};
  // A link may lead back up.
  if (!visited.insert(RealPath(folder)).second) return absl::OkStatus();
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    const fs::path& path = entry->path();
    // Editors' drafts and a ConfigMap's own folders start with a dot.
    if (path.filename().string().starts_with('.')) continue;
    if (std::error_code ignored; entry->is_directory(ignored)) {
      RETURN_IF_ERROR(FindBelow(path, visited, files));
    } else if (IsText(path) || std::ranges::count(kSetTypes, path.extension().string()) > 0) {
      files.push_back(path);
    }
  }
  return error ? Unreadable(folder, error) : absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::string> ReadProtoFiles(const std::vector<std::string>& files,
                                           const std::vector<std::string>& folders,
                                           std::vector<std::string>* read) {
  if (files.empty()) return "";
  ProtoFiles protos(folders);
  for (const std::string& file : files) {
    if (!IsText(file)) RETURN_IF_ERROR(protos.AddSet(file));
  }
  for (const std::string& file : files) {
    if (IsText(file)) protos.AddText(file);
  }
  absl::StatusOr<std::string> descriptors = protos.Build();
  if (read != nullptr) {
    *read = files;
    protos.ListPaths(*read);
  }
  return descriptors;
}

absl::StatusOr<std::string> CompileProtoTexts(const std::map<std::string, std::string>& texts) {
  ProtoFiles protos({});
  for (const auto& [name, text] : texts) protos.AddFromMemory(name, text);
  return protos.Build();
}

absl::StatusOr<std::vector<std::string>> FindProtoFiles(const std::string& folder) {
  std::set<fs::path> visited;
  std::vector<std::string> files;
  RETURN_IF_ERROR(FindBelow(folder, visited, files));
  std::ranges::sort(files);
  return files;
}

}  // namespace sluice
