#include <google/protobuf/util/json_util.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <iostream>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "cli/arguments.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/file_uses.h"
#include "cli/files.h"
#include "cli/formats.h"
#include "cli/input_formats.h"
#include "cli/ledger.h"
#include "codec/compression.h"
#include "codec/file_name.h"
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

class Runner {
 public:
  // `uses` has the files that have been read so far.
  Runner(const RunOptions& options, const client::Client& client, FileUses uses)
      : options_(options), client_(client), uses_(std::move(uses)) {}

  absl::Status Run(v1::Job job, const v1::CheckResponse& plan) {
    ASSIGN_OR_RETURN(*job.mutable_params_json(), ParamsToJson(options_.params, plan));
    job.set_trace(options_.trace);
    RETURN_IF_ERROR(ListInputs(plan));
    RETURN_IF_ERROR(OpenOutputs(plan, job));
    RETURN_IF_ERROR(OpenState());
    RETURN_IF_ERROR(Call(std::move(job)));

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
    for (const auto& [name, path] : outputs) {
      const std::string format = FormatOfOutput(name, path, options_.format);
      RETURN_IF_ERROR(CheckNameOfOutput(path, format, name.empty() && !options_.format.empty()));
      ASSIGN_OR_RETURN(OutputFile* const file,
                       OpenFile(path, name.empty() ? kResults : "--output " + Printable(name)));
      formatters_[name] = Formatter::For(format, *file);
      if (format != "csv") continue;
      v1::CsvFile& csv = *job.add_csv_outputs();
      csv.set_name(name);
      csv.set_tabs(FileName(path).is_tsv());
      csv.set_input_is_one_file(options_.inputs.size() <= 1 && options_.state.empty() &&
                                FormatOfInput(inputs_.back().value, options_.input_format) ==
                                    "csv");
    }
    if (!options_.report.empty()) {
      RETURN_IF_ERROR(CheckNameOfOutput(options_.report, "json", /*has_chosen=*/false));
      ASSIGN_OR_RETURN(report_file_, OpenFile(options_.report, "--report"));
    }
    return absl::OkStatus();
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
    ASSIGN_OR_RETURN(std::unique_ptr<OutputFile> file, OutputFile::Open(path, is_private));
    // With a state, some records may stay in that, and so not be among the results.
    const bool has_all_results = role == kResults && options_.state.empty();
    RETURN_IF_ERROR(uses_.AddOutput(*file, role, has_all_results));
    return files_.emplace_back(std::move(file)).get();
  }

  absl::Status Call(v1::Job job) {
    const client::Handlers handlers{
        .on_batch =
            [this](const v1::Batch& batch) {
              const auto formatter = formatters_.find(batch.name());
              if (formatter != formatters_.end()) return formatter->second->Add(batch);
              return absl::AbortedError(absl::StrCat("the pipeline gained the output ",
                                                     Code(batch.name()), " while it ran"));
            },
        .on_report =
            [this](v1::Report report) {
              report_ = std::move(report);
              return absl::OkStatus();
            },
        .on_state = [this](const std::string& part) { return state_file_->Write(part); }};
    const std::unique_ptr<client::Stream> stream = client_.Open(std::move(job), handlers);
    Progress progress(isatty(STDERR_FILENO) != 0 &&
                      (options_.main_output != "-" || isatty(STDOUT_FILENO) == 0));
    RETURN_IF_ERROR(Resume(*stream));
    for (const Assignment& input : inputs_) RETURN_IF_ERROR(Send(input, *stream, progress));
    if (state_file_ != nullptr && !options_.flush) {
      v1::Checkpoint checkpoint;
      checkpoint.set_save(true);
      checkpoint.set_ends_csv(true);
      RETURN_IF_ERROR(stream->Checkpoint(std::move(checkpoint)));
    }
    return stream->Finish();
  }

  absl::Status Resume(client::Stream& stream) const {
    if (!resumes_) return absl::OkStatus();
    const auto send = [&](const std::string& part) { return stream.Resume(part); };
    // An empty file is a state that was cut short, and no fresh start.
    RETURN_IF_ERROR(send(""));
    ASSIGN_OR_RETURN(const std::unique_ptr<InputFile> file, InputFile::Open(options_.state));
    const std::unique_ptr<CompressionStream> packed = CompressionStream::Unpacking(options_.state);
    for (bool more = true; more;) {
      ASSIGN_OR_RETURN(const std::string piece, file->Read(kMiB));
      more = !piece.empty();
      RETURN_IF_ERROR(packed != nullptr ? packed->Add(piece, send) : send(piece));
    }
    return absl::OkStatus();
  }

  absl::Status Send(const Assignment& input, client::Stream& stream, Progress& progress) const {
    constexpr size_t kBatchBytes = kMiB;
    ASSIGN_OR_RETURN(const std::unique_ptr<InputFile> file, InputFile::Open(input.value));
    const std::string origin = input.value == "-" ? "standard input" : Printable(input.value);
    const std::unique_ptr<Packer> packer =
        Packer::For(input.name.empty() ? FormatOfInput(input.value, options_.input_format)
                                       : FormatOfTable(input.value, options_.input_format),
                    origin, options_.target.embedded.limits);
    const auto send = [&](std::string piece) {
      v1::Batch batch;
      batch.set_name(input.name);
      batch.set_origin(origin);
      RETURN_IF_ERROR(packer->Pack(std::move(piece), batch));
      return stream.Send(std::move(batch));
    };
    const std::unique_ptr<CompressionStream> packed = CompressionStream::Unpacking(input.value);
    for (bool more = true; more;) {
      while (!file->Ready()) {
        if (stream.ended()) return stream.Finish();
      }
      ASSIGN_OR_RETURN(std::string piece, file->Read(kBatchBytes));
      more = !piece.empty();
      progress.Add(piece.size());
      if (packed != nullptr) {
        RETURN_IF_ERROR(packed->Add(piece, send));
      } else if (more) {
        RETURN_IF_ERROR(send(std::move(piece)));
      }
    }
    return send("");
  }

  const RunOptions& options_;
  const client::Client& client_;
  FileUses uses_;
  std::vector<Assignment> inputs_;
  std::vector<std::unique_ptr<OutputFile>> files_;
  std::map<std::string, std::unique_ptr<Formatter>> formatters_;
  OutputFile* report_file_ = nullptr;
  OutputFile* state_file_ = nullptr;
  std::unique_ptr<FileLock> state_lock_;
  bool resumes_ = false;
  v1::Report report_;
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
  const absl::StatusOr<Connected> connected = Connect(options.target);
  if (!connected.ok()) return Conclude(connected.status());
  const absl::StatusOr<v1::CheckResponse> plan = connected->client.Check(*job);
  if (!plan.ok()) return Conclude(plan.status());
  if (!plan->problems().empty()) return Conclude(*plan);
  return Conclude(Runner(options, connected->client, SettingsOf(options, protos)).Run(*job, *plan));
}

}  // namespace sluice
