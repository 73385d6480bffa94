#include "engine/plan/output_formats.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "codec/file_name.h"
#include "engine/plan/type_check.h"
#include "files/csv_output.h"
#include "files/formats.h"

namespace sluice {
namespace {

// Null unless the job lists the output.
const v1::CsvFile* FindCsv(const v1::Job& job, const std::string& output) {
  const auto found = std::ranges::find(job.csv_outputs(), output, &v1::CsvFile::name);
  return found == job.csv_outputs().end() ? nullptr : &*found;
}

}  // namespace

absl::Status CheckOutputFormats(const v1::Job& job, const Plan& plan) {
  for (const v1::CsvFile& file : job.csv_outputs()) {
    if (std::ranges::count(plan.outputs, file.name()) > 0) continue;
    return Failure(ProblemKind::kPipeline, absl::StrCat("the job's `csv_outputs` has ",
                                                        Code(file.name()), ", which is no output"));
  }
  return absl::OkStatus();
}

v1::Encoding EncodingOfOutput(const v1::Job& job, const std::string& output, v1::Encoding usual) {
  if (FindCsv(job, output) != nullptr) return v1::ENCODING_CSV;
  return usual == v1::ENCODING_CSV && !output.empty() ? v1::ENCODING_JSON : usual;
}

absl::StatusOr<v1::FileFormat> AdoptFormatOfFile(const v1::OutputFile& file, v1::Job& job) {
  const v1::Encoding encoding = EncodingOfOutput(job, file.name(), job.encoding());
  v1::FileFormat format = file.format();
  if (format == v1::FILE_FORMAT_UNSPECIFIED) {
    const v1::FileFormat usual =
        encoding == v1::ENCODING_MESSAGES ? v1::FILE_FORMAT_MESSAGES : v1::FILE_FORMAT_JSONL;
    format =
        encoding == v1::ENCODING_CSV ? v1::FILE_FORMAT_CSV : FormatOfOutput(file.path(), usual);
  }
  const bool is_listed = FindCsv(job, file.name()) != nullptr;
  if (format != v1::FILE_FORMAT_CSV) {
    if (!is_listed) return format;
    return Failure(ProblemKind::kPipeline,
                   OutputPhrase(file.name()) + " is among `csv_outputs`, but its file isn't CSV");
  }
  if (!is_listed) job.add_csv_outputs()->set_name(file.name());
  v1::CsvFile& csv =
      *std::ranges::find(*job.mutable_csv_outputs(), file.name(), &v1::CsvFile::name);
  csv.set_tabs(csv.tabs() || FileName(file.path()).is_tsv());
  return format;
}

std::unique_ptr<Assembler> NewAssembler(const v1::Job& job, const Plan& plan,
                                        const std::string& output, const Resources& resources,
                                        Assembler::Sink sink) {
  const v1::CsvFile* const file = FindCsv(job, output);
  CsvWriting options =
      CsvWriting::Of(plan.pipeline.csv().output(), file != nullptr && file->tabs() ? '\t' : ',');
  if (!output.empty()) options.columns.reset();
  if (output.empty() && !options.columns) options.columns = KnownColumns(plan);
  return std::make_unique<CsvOutput>(std::move(options), resources, std::move(sink));
}

absl::Status RestoreAssembler(StateReader& state, Assembler* assembler, bool has_new_file) {
  return CsvOutput::Restore(state, dynamic_cast<CsvOutput*>(assembler), has_new_file);
}

bool InputHasOneHeader(const v1::Job& job) {
  const v1::CsvFile* const file = FindCsv(job, "");
  return file != nullptr && file->input_is_one_file();
}

std::string OutputPhrase(const std::string& name) {
  return name.empty() ? "the main output" : "the output " + Code(name);
}

}  // namespace sluice
