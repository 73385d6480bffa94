#include "codec/messages/descriptor_files.h"

#include <google/protobuf/descriptor.pb.h>

#include <array>
#include <deque>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "codec/messages/newer_protos.h"

namespace sluice {
namespace {

namespace pb = google::protobuf;

// The codec relies on the shape of their types, so a set's own copies of these are ignored.
constexpr std::array kWellKnownFiles = {
    "google/protobuf/any.proto",     "google/protobuf/duration.proto",
    "google/protobuf/empty.proto",   "google/protobuf/field_mask.proto",
    "google/protobuf/struct.proto",  "google/protobuf/timestamp.proto",
    "google/protobuf/wrappers.proto"};

absl::Status Refuse(const auto&... parts) {
  return Failure(ProblemKind::kPipeline, absl::StrCat(parts...));
}

class FirstError final : public pb::DescriptorPool::ErrorCollector {
 public:
  void AddError(const std::string& file, const std::string& element, const pb::Message* /*proto*/,
                ErrorLocation /*location*/, const std::string& message) override {
    if (!status.ok()) return;
    status = Refuse("the descriptor of ", Code(file), " is wrong",
                    element == file ? "" : absl::StrCat(" at ", Code(element)), ": ",
                    Printable(Shorten(message, 300)));
  }

  absl::Status status;
};

class FileBuilder {
 public:
  explicit FileBuilder(pb::DescriptorPool& pool) : pool_(pool) {}

  absl::Status BuildAll(pb::FileDescriptorSet& set) {
    for (const char* name : kWellKnownFiles) RETURN_IF_ERROR(BuildWithImports(*Find(name)));
    for (pb::FileDescriptorProto& file : *set.mutable_file()) {
      if (file.name().empty()) return Refuse("the descriptors have a file without a name");
      if (pool_.FindFileByName(file.name()) != nullptr) continue;
      file.clear_source_code_info();
      const auto [first, is_new] = files_.try_emplace(file.name(), &file);
      if (!is_new && first->second->SerializeAsString() != file.SerializeAsString())
        return Refuse("the descriptors have two different files named ", Code(file.name()));
    }
    for (const pb::FileDescriptorProto& file : set.file())
      RETURN_IF_ERROR(BuildWithImports(*files_.at(file.name())));
    return absl::OkStatus();
  }

  // Each comes after its imports.
  const std::vector<const pb::FileDescriptor*>& built() const { return built_; }

 private:
  // In the set, or else among protobuf's own files.
  const pb::FileDescriptorProto* Find(const std::string& name) {
    if (const auto found = files_.find(name); found != files_.end()) return found->second;
    if (!absl::StartsWith(name, "google/protobuf/")) return nullptr;
    const pb::FileDescriptor* own = pb::DescriptorPool::generated_pool()->FindFileByName(name);
    if (own == nullptr) return nullptr;
    own->CopyTo(&built_in_.emplace_back());
    return files_[name] = &built_in_.back();
  }

  // Without recursion, since a chain of imports can be as long as the set.
  absl::Status BuildWithImports(const pb::FileDescriptorProto& root) {
    if (!begun_.insert(&root).second) return absl::OkStatus();
    // Each with the number of its imports that are built.
    std::vector<std::pair<const pb::FileDescriptorProto*, int>> open = {{&root, 0}};
    while (!open.empty()) {
      const pb::FileDescriptorProto& file = *open.back().first;
      if (open.back().second == file.dependency_size()) {
        RETURN_IF_ERROR(Build(file));
        open.pop_back();
        continue;
      }
      const std::string& name = file.dependency(open.back().second++);
      if (pool_.FindFileByName(name) != nullptr) continue;
      const pb::FileDescriptorProto* imported = Find(name);
      if (imported == nullptr) {
        return Refuse("the descriptors lack ", Code(name), ", which ", Code(file.name()),
                      " imports; protoc adds imports with --include_imports");
      }
      if (!begun_.insert(imported).second)
        return Refuse("in the descriptors, ", Code(name), " imports itself by way of ",
                      Code(file.name()));
      open.emplace_back(imported, 0);
    }
    return absl::OkStatus();
  }

  absl::Status Build(const pb::FileDescriptorProto& proto) {
    FirstError error;
    const pb::FileDescriptor* file = pool_.BuildFileCollectingErrors(proto, &error);
    if (file != nullptr) built_.push_back(file);
    return error.status;
  }

  pb::DescriptorPool& pool_;
  absl::flat_hash_map<std::string, const pb::FileDescriptorProto*> files_;
  std::deque<pb::FileDescriptorProto> built_in_;
  absl::flat_hash_set<const pb::FileDescriptorProto*> begun_;
  std::vector<const pb::FileDescriptor*> built_;
};

// For a set whose fields have marks. It is checked with them, and built again without.
absl::StatusOr<std::vector<const pb::FileDescriptor*>> BuildWithoutMarks(pb::FileDescriptorSet& set,
                                                                         pb::DescriptorPool& pool) {
  pb::DescriptorPool checked;
  FileBuilder builder(checked);
  RETURN_IF_ERROR(builder.BuildAll(set));
  // This is the library's only way to skip its checks. Every import is there, so nothing is lazy.
  pool.InternalSetLazilyBuildDependencies();
  std::vector<const pb::FileDescriptor*> files;
  for (const pb::FileDescriptor* file : builder.built()) {
    pb::FileDescriptorProto proto;
    file->CopyTo(&proto);
    RestoreFieldNames(proto);
    FirstError error;
    files.push_back(pool.BuildFileCollectingErrors(proto, &error));
    RETURN_IF_ERROR(error.status);
  }
  return files;
}

std::vector<const pb::Descriptor*> TypesIn(const std::vector<const pb::FileDescriptor*>& files) {
  std::vector<const pb::Descriptor*> types;
  for (const pb::FileDescriptor* file : files) {
    for (int i = 0; i < file->message_type_count(); ++i) types.push_back(file->message_type(i));
  }
  for (size_t i = 0; i < types.size(); ++i) {
    for (int nested = 0; nested < types[i]->nested_type_count(); ++nested)
      types.push_back(types[i]->nested_type(nested));
  }
  return types;
}

}  // namespace

absl::StatusOr<std::vector<const pb::Descriptor*>> BuildFiles(absl::string_view descriptors,
                                                              pb::DescriptorPool& pool) {
  // Protobuf would otherwise log the caller's mistakes.
  const pb::LogSilencer silencer;
  pb::FileDescriptorSet set;
  if (!set.ParseFromArray(descriptors.data(), static_cast<int>(descriptors.size()))) {
    return Refuse(
        "the descriptors are not a serialized `FileDescriptorSet`, such as protoc writes with "
        "--descriptor_set_out");
  }
  bool has_marks = false;
  for (pb::FileDescriptorProto& file : *set.mutable_file()) {
    if (const std::string fault = FaultOfNewerProto(file); !fault.empty())
      return Refuse("in ", Code(file.name()), ": ", fault);
    has_marks = AdaptToLibrary(file) || has_marks;
  }
  if (has_marks) {
    ASSIGN_OR_RETURN(const std::vector<const pb::FileDescriptor*> files,
                     BuildWithoutMarks(set, pool));
    return TypesIn(files);
  }
  FileBuilder builder(pool);
  RETURN_IF_ERROR(builder.BuildAll(set));
  return TypesIn(builder.built());
}

}  // namespace sluice
