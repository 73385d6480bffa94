#include "engine/output/output_files.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "engine/plan/output_formats.h"
#include "files/formats.h"

namespace sluice {
namespace {

absl::Status RefuseFiles(const auto&... parts) {
  return Failure(ProblemKind::kPipeline, absl::StrCat(parts...));
}

}  // namespace

absl::Status OutputFiles::Open(v1::Job& request, const BoundJob& job, const Folders& folders) {
  if (!request.files().empty() && request.has_shard())
    return RefuseFiles("a shard gives its results with their places, so it takes no `files`");
  for (const v1::OutputFile& wanted : request.files())
    RETURN_IF_ERROR(Open(wanted, request, job, folders));
  return absl::OkStatus();
}

absl::Status OutputFiles::Open(const v1::OutputFile& wanted, v1::Job& request, const BoundJob& job,
                               const Folders& folders) {
  const std::string& name = wanted.name();
  const std::vector<std::string>& names = job.plan().outputs;
  if (std::ranges::count(names, name) == 0) {
    return RefuseFiles("`files` names ", Code(name), ", but the pipeline has no such output",
                       Alternatives(name, std::vector(names.begin() + 1, names.end())));
  }
  if (outputs_.contains(name)) return RefuseFiles(OutputPhrase(name), " has two `files`");
  ASSIGN_OR_RETURN(const v1::FileFormat format, AdoptFormatOfFile(wanted, request));
  if (format == v1::FILE_FORMAT_MESSAGE || !v1::FileFormat_IsValid(format))
    return RefuseFiles("the file of ", OutputPhrase(name), " has a `format` that can't be written");
  if (format == v1::FILE_FORMAT_MESSAGES && name.empty() && job.types().OfOutput(name) == nullptr)
    return RefuseFiles("the results are to be messages, but nothing names their type");
  RETURN_IF_ERROR(CheckNameOfOutput(wanted.path(), format,
                                    wanted.format() != v1::FILE_FORMAT_UNSPECIFIED,
                                    "give it the `format` of messages"));

  ASSIGN_OR_RETURN(std::unique_ptr<OutputFile> file, folders.OpenOutput(wanted.path()));
  for (const auto& [other_name, other] : outputs_) {
    if (!file->whole()->HasSameTarget(*other.file->whole())) continue;
    return RefuseFiles("two outputs would be written to ", Printable(wanted.path()), "; give ",
                       OutputPhrase(other_name), " and ", OutputPhrase(name), " a file each");
  }
  std::unique_ptr<Formatter> formatter = Formatter::For(format, *file);
  outputs_[name] = {format, std::move(file), std::move(formatter)};
  return absl::OkStatus();
}

std::optional<v1::Encoding> OutputFiles::EncodingOf(const std::string& output) const {
  const auto found = outputs_.find(output);
  if (found == outputs_.end()) return std::nullopt;
  return sluice::EncodingOf(found->second.format);
}

absl::Status OutputFiles::CheckNotReplaced(const RegularFile& file, const std::string& name) {
  for (const auto& [output_name, output] : outputs_) {
    if (output.file->whole()->replaced() != file.identity()) continue;
    replaces_input_ = true;
    if (name.empty() && output_name.empty()) continue;
    return RefuseFiles(OutputPhrase(output_name), " would overwrite ",
                       name.empty() ? "one of the inputs" : "the table " + Code(name),
                       ", which is the same file as ", Printable(output.file->name()),
                       "; write to another file");
  }
  return absl::OkStatus();
}

absl::Status OutputFiles::Commit(bool durable, const Cancellation& cancellation,
                                 v1::Report& report) {
  for (const auto& [name, output] : outputs_) {
    RETURN_IF_ERROR(output.formatter->End());
    RETURN_IF_ERROR(output.file->End());
    if (durable) RETURN_IF_ERROR(output.file->Sync());
  }
  RETURN_IF_ERROR(cancellation.Check());
  for (const auto& [name, output] : outputs_) {
    RETURN_IF_ERROR(output.file->Commit());
    is_committed_ = true;
    v1::FileReport& entry = *report.add_files();
    entry.set_name(name);
    entry.set_path(output.file->name());
    entry.set_bytes(output.file->size());
  }
  return absl::OkStatus();
}

}  // namespace sluice
