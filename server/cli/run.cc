#include <google/protobuf/util/json_util.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <map>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "cli/arguments.h"
#include "cli/caller.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/file_uses.h"
#include "cli/files.h"
#include "cli/grid.h"
#include "cli/ledger.h"
#include "codec/compression.h"
#include "codec/file_name.h"
#include "files/formats.h"
#include "files/packer.h"
#include "pipeline/proto_files.h"

namespace sluice {
namespace {

// How much has been read, on a terminal that the results don't go to.
class Progress {
 public:
  explicit Progress(bool shown) : shown_(shown) {}
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress() {
    if (drawn_) std::cerr << "\r\033[K";
  }

  void Add(size_t bytes) {
    bytes_ += bytes;
    if (!shown_ || absl::Now() - last_ < absl::Milliseconds(200)) return;
    last_ = absl::Now();
    drawn_ = true;
    std::cerr << "\r" << bytes_ / kMiB << " MiB read" << std::flush;
  }

 private:
  bool shown_;
  bool drawn_ = false;
  size_t bytes_ = 0;
  absl::Time last_ = absl::Now();
};

// `flag` is `--format` or `--input-format`, and may be empty.
v1::FileFormat FormatNamed(const std::string& flag) {
  v1::FileFormat format = flag == "table" ? v1::FILE_FORMAT_JSONL : v1::FILE_FORMAT_UNSPECIFIED;
  v1::FileFormat_Parse("FILE_FORMAT_" + absl::AsciiStrToUpper(flag), &format);
  return format;
}

// As a server that shares the file system takes it. The name stays, since it tells the format.
std::string PathForServer(const std::string& path) {
  std::error_code error;
  const std::filesystem::path whole = std::filesystem::absolute(path, error);
  return std::filesystem::weakly_canonical(whole.parent_path(), error) / whole.filename();
}

class Runner {
 public:
  // `uses` has the files that have been read so far.
  Runner(const RunOptions& options, std::unique_ptr<Caller> caller, FileUses uses)
      : options_(options), uses_(std::move(uses)), caller_(std::move(caller)) {}

  absl::Status Run(v1::Job job, const v1::CheckResponse& plan) {
    ASSIGN_OR_RETURN(*job.mutable_params_json(), ParamsToJson(options_.params, plan));
    job.set_trace(options_.trace);
    RETURN_IF_ERROR(ListInputs(plan));
    RETURN_IF_ERROR(OpenOutputs(plan, job));
    RETURN_IF_ERROR(OpenState());
    ASSIGN_OR_RETURN(report_, Call(std::move(job)));
    progress_.reset();

    for (auto& [name, formatter] : formatters_) RETURN_IF_ERROR(formatter->End());
    if (report_file_ != nullptr) {
      google::protobuf::util::JsonPrintOptions style;
      style.add_whitespace = style.always_print_primitive_fields =
          style.preserve_proto_field_names = true;
      std::string json;
      if (!google::protobuf::util::MessageToJsonString(report_, &json, style).ok())
        return absl::InternalError("the report can't be written as JSON");
      RETURN_IF_ERROR(report_file_->Write(json));
    }
    for (const auto& file : files_) RETURN_IF_ERROR(file->End());
    RETURN_IF_ERROR(CommitFiles());
    if (options_.trace > 0) std::cerr << FormatTrace(report_);
    const bool shows_ledger = options_.ledger || isatty(STDERR_FILENO) != 0;
    if (shows_ledger) std::cerr << "\n" << FormatLedger(report_);
    const std::string warnings = FormatWarnings(report_);
    std::cerr << warnings;
    if (resumes_ && (shows_ledger || !warnings.empty()))
      std::cerr << "note: this includes the earlier runs with " << Printable(options_.state)
                << "\n";
    return absl::OkStatus();
  }

 private:
  static constexpr const char* kResults = "the results";
  static constexpr const char* kHowToGetMessages = "add `--format messages` for results";

  // `--input-format` overrides the name of an input's file, but not that of a table's.
  v1::FileFormat FormatOf(const Assignment& input) const {
    const v1::FileFormat chosen = FormatNamed(options_.input_format);
    const FileName name(input.value);
    const bool name_counts =
        !input.name.empty() &&
        (name.is_text() || (name.is_messages() && chosen != v1::FILE_FORMAT_MESSAGE));
    return FormatOfInput(input.value, name_counts ? v1::FILE_FORMAT_UNSPECIFIED : chosen);
  }

  // The tables, then the main input, whose name is empty.
  absl::Status ListInputs(const v1::CheckResponse& plan) {
    ASSIGN_OR_RETURN(inputs_, ParseAssignments("--table", options_.tables,
                                               {plan.tables().begin(), plan.tables().end()}));
    for (const std::string& table : plan.tables()) {
      if (std::ranges::count(inputs_, table, &Assignment::name) > 0) continue;
      return UsageError(absl::StrCat("the pipeline needs the table ", Code(table), "; add ",
                                     Code(absl::StrCat("--table ", table, "=FILE"))));
    }
    for (const std::string& path : options_.inputs) inputs_.push_back({"", path});
    if (options_.inputs.empty()) inputs_.push_back({"", "-"});
    if (std::ranges::count(inputs_, "-", &Assignment::value) + (options_.pipeline == "-" ? 1 : 0) >
        1) {
      return UsageError("standard input can be read only once; name the other inputs' files");
    }
    for (const auto& [name, path] : inputs_) {
      RETURN_IF_ERROR(InputFile::Check(path));
      name.empty() ? uses_.AddMainInput(path) : uses_.AddRead(path, "the table " + Code(name));
    }
    return absl::OkStatus();
  }

  absl::Status OpenOutputs(const v1::CheckResponse& plan, v1::Job& job) {
    ASSIGN_OR_RETURN(std::vector<Assignment> outputs,
                     ParseAssignments("--output", options_.outputs,
                                      {plan.outputs().begin(), plan.outputs().end()}));
    for (const std::string& name : plan.outputs()) {
      if (std::ranges::count(outputs, name, &Assignment::name) > 0) continue;
      return UsageError(
          absl::StrCat("the records of the output ", Code(name), " would be lost; add ",
                       Code(absl::StrCat("--output ", name, "=FILE")), ", which may be /dev/null"));
    }
    outputs.push_back({"", options_.main_output});
    for (const auto& [name, path] : outputs) RETURN_IF_ERROR(OpenOutput(name, path, job));
    if (options_.in_place) LeaveOutputsToServer(job);
    if (!options_.report.empty()) {
      RETURN_IF_ERROR(CheckNameOfOutput(options_.report, v1::FILE_FORMAT_JSON, /*has_chosen=*/false,
                                        kHowToGetMessages));
      ASSIGN_OR_RETURN(report_file_, OpenFile(options_.report, "--report"));
    }
    return absl::OkStatus();
  }

  absl::Status OpenOutput(const std::string& name, const std::string& path, v1::Job& job) {
    const v1::FileFormat chosen = FormatNamed(options_.format);
    const bool has_chosen = name.empty() && !options_.format.empty();
    const bool goes_for_all = chosen == v1::FILE_FORMAT_JSON || chosen == v1::FILE_FORMAT_MESSAGES;
    const v1::FileFormat format =
        has_chosen ? chosen : FormatOfOutput(path, goes_for_all ? chosen : v1::FILE_FORMAT_JSONL);
    RETURN_IF_ERROR(CheckNameOfOutput(path, format, has_chosen, kHowToGetMessages));
    if (format == v1::FILE_FORMAT_CSV) {
      v1::CsvFile& csv = *job.add_csv_outputs();
      csv.set_name(name);
      csv.set_tabs(FileName(path).is_tsv());
      csv.set_input_is_one_file(options_.inputs.size() <= 1 && options_.state.empty() &&
                                FormatOf(inputs_.back()) == v1::FILE_FORMAT_CSV);
    }
    ASSIGN_OR_RETURN(OutputFile* const file,
                     OpenFile(path, name.empty() ? kResults : "--output " + Printable(name)));
    // A table cuts long values, and records that were set aside must stay whole.
    const bool is_table = has_chosen && options_.format == "table";
    formatters_[name] = is_table ? NewGrid(*file) : Formatter::For(format, *file);
    if (!options_.in_place || path == "/dev/null") return absl::OkStatus();
    v1::OutputFile& wanted = *job.add_files();
    wanted.set_name(name);
    wanted.set_path(PathForServer(path));
    wanted.set_format(format);
    writes_itself_ |= is_table || file->whole() == nullptr || !IsValidUtf8(wanted.path());
    return absl::OkStatus();
  }

  // The server puts its files in place before this process could fail at writing anything else. So
  // it gets all the outputs, or none.
  void LeaveOutputsToServer(v1::Job& job) {
    if (writes_itself_ || !options_.report.empty() || !options_.state.empty())
      return job.clear_files();
    for (const v1::OutputFile& file : job.files()) formatters_.erase(file.name());
    std::erase_if(files_, [](const auto& file) { return file->whole() != nullptr; });
  }

  // The state's file comes last, so it is replaced only once the others are whole.
  absl::Status OpenState() {
    if (options_.state.empty()) return absl::OkStatus();
    ASSIGN_OR_RETURN(state_file_, OpenFile(options_.state, "--state", /*is_private=*/true));
    if (state_file_->target().empty()) return UsageError("--state needs a regular file");
    ASSIGN_OR_RETURN(state_lock_, FileLock::Take(state_file_->target()));
    std::error_code error;
    resumes_ = std::filesystem::exists(options_.state, error) || error;
    return absl::OkStatus();
  }

  absl::Status CommitFiles() {
    for (const auto& file : files_) {
      if (state_file_ != nullptr) RETURN_IF_ERROR(file->Sync());
    }
    for (const auto& file : files_) {
      if (file.get() != state_file_ || !options_.flush) RETURN_IF_ERROR(file->Commit());
    }
    std::error_code error;
    if (options_.flush) std::filesystem::remove(state_file_->target(), error);
    if (!error) return absl::OkStatus();
    return absl::AbortedError(
        absl::StrCat("can't remove ", Printable(options_.state), ": ", error.message()));
  }

  absl::StatusOr<OutputFile*> OpenFile(const std::string& path, const std::string& role,
                                       bool is_private = false) {
    ASSIGN_OR_RETURN(std::unique_ptr<OutputFile> file, OpenOutputFile(path, is_private));
    // With a state, some records may stay in that, and so not be among the results.
    const bool has_all_results = role == kResults && options_.state.empty();
    RETURN_IF_ERROR(uses_.AddOutput(*file, role, has_all_results));
    return files_.emplace_back(std::move(file)).get();
  }

  absl::StatusOr<v1::Report> Call(v1::Job job) {
    progress_.emplace(isatty(STDERR_FILENO) != 0 &&
                      (options_.main_output != "-" || isatty(STDOUT_FILENO) == 0));
    const auto on_batch = [this](const Batch& batch) {
      const auto formatter = formatters_.find(batch.name);
      if (formatter != formatters_.end()) return formatter->second->Add(batch);
      return absl::AbortedError(
          absl::StrCat("the pipeline gained the output ", Code(batch.name), " while it ran"));
    };
    RETURN_IF_ERROR(caller_->Open(
        std::move(job),
        {.on_batch = on_batch,
         .on_state = [this](absl::string_view part) { return state_file_->Write(part); },
         .on_progress = [this](uint64_t bytes) { progress_->Add(bytes); }}));
    RETURN_IF_ERROR(Resume());
    for (const Assignment& input : inputs_) RETURN_IF_ERROR(Send(input));
    return caller_->Finish(/*saves=*/state_file_ != nullptr && !options_.flush);
  }

  absl::Status Resume() {
    if (!resumes_) return absl::OkStatus();
    const auto send = [&](absl::string_view part) { return caller_->Resume(part); };
    // An empty file is a state that was cut short, and no fresh start.
    RETURN_IF_ERROR(send(""));
    ASSIGN_OR_RETURN(const std::unique_ptr<InputFile> file, InputFile::Open(options_.state));
    const std::unique_ptr<CompressionStream> packed = CompressionStream::Unpacking(options_.state);
    for (bool more = true; more;) {
      ASSIGN_OR_RETURN(const SharedBytes piece, file->Read(kMiB));
      more = !piece.view.empty();
      RETURN_IF_ERROR(packed != nullptr ? packed->Add(piece.view, send) : send(piece.view));
    }
    return absl::OkStatus();
  }

  absl::Status Send(const Assignment& input) {
    const std::string& path = input.value;
    Batch whole{.name = input.name,
                .origin = path == "-" ? "standard input" : Printable(path),
                .file = path,
                .format = FormatOf(input)};
    const bool can_name =
        options_.target.address.empty() || (options_.in_place && IsValidUtf8(PathForServer(path)));
    if (can_name && InputFile::CanBeReadInPlace(path)) {
      if (options_.in_place) whole.file = PathForServer(path);
      return caller_->Send(std::move(whole));
    }
    ASSIGN_OR_RETURN(const std::unique_ptr<InputFile> file, InputFile::Open(path));
    Packer packer(whole, options_.target.embedded.limits);
    for (bool more = true; more;) {
      RETURN_IF_ERROR(Await(*file));
      ASSIGN_OR_RETURN(const SharedBytes piece, file->Read(kMiB));
      more = !piece.view.empty();
      progress_->Add(piece.view.size());
      RETURN_IF_ERROR(
          packer.Add(piece, [this](Batch batch) { return caller_->Send(std::move(batch)); }));
    }
    return absl::OkStatus();
  }

  // Meanwhile, the results of what has come go out.
  absl::Status Await(const InputFile& file) {
    constexpr int kPatience = 50;
    for (bool is_busy = true; !file.Ready(is_busy ? 0 : kPatience);) {
      ASSIGN_OR_RETURN(is_busy, caller_->Idle());
    }
    return absl::OkStatus();
  }

  const RunOptions& options_;
  FileUses uses_;
  std::vector<Assignment> inputs_;
  std::vector<std::unique_ptr<OutputFile>> files_;
  std::map<std::string, std::unique_ptr<Formatter>> formatters_;
  OutputFile* report_file_ = nullptr;
  OutputFile* state_file_ = nullptr;
  std::unique_ptr<FileLock> state_lock_;
  bool writes_itself_ = false;
  bool resumes_ = false;
  v1::Report report_;
  std::optional<Progress> progress_;
  // It goes first, since its handlers use the rest.
  std::unique_ptr<Caller> caller_;
};

// The files that a run reads besides its records.
FileUses SettingsOf(const RunOptions& options, const std::vector<std::string>& protos) {
  namespace fs = std::filesystem;
  FileUses uses;
  if (!options.named) uses.AddRead(options.pipeline, "the pipeline");
  for (const std::string& path : protos) uses.AddRead(path, "a file of protobuf types");
  const Target& target = options.target;
  for (const std::string& path :
       {target.token_file, target.tls_ca, target.tls_cert, target.tls_key})
    uses.AddRead(path, "a file of credentials");
  if (target.embedded.config.empty()) return uses;
  for (const char* part : {"pipelines", "tables", "types"}) {
    std::error_code error;
    for (fs::recursive_directory_iterator entry(fs::path(target.embedded.config) / part, error);
         !error && entry != fs::recursive_directory_iterator(); entry.increment(error))
      uses.AddRead(entry->path(), "a file of --config");
  }
  return uses;
}

}  // namespace

int RunCommand(const RunOptions& options) {
  v1::Job named;
  named.set_name(Printable(options.pipeline));
  absl::StatusOr<v1::Job> job =
      options.named ? named : JobFromFile(options.pipeline, options.target.embedded.limits);
  if (!job.ok()) return Conclude(job.status());
  std::vector<std::string> protos;
  const absl::StatusOr<std::string> descriptors =
      ReadProtoFiles(options.protos.files, options.protos.paths, &protos);
  if (!descriptors.ok()) return Conclude(descriptors.status());
  job->set_descriptors(*descriptors);
  job->set_encoding(options.format == "messages" ? v1::ENCODING_MESSAGES : v1::ENCODING_JSON);
  absl::StatusOr<std::unique_ptr<Caller>> caller = Caller::For(options.target);
  if (!caller.ok()) return Conclude(caller.status());
  const absl::StatusOr<v1::CheckResponse> plan = (*caller)->Check(*job);
  if (!plan.ok()) return Conclude(plan.status());
  if (!plan->problems().empty()) return Conclude(*plan);
  const absl::Status status =
      Runner(options, *std::move(caller), SettingsOf(options, protos)).Run(*job, *plan);
  return Conclude(status);
}

}  // namespace sluice
