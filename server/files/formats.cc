#include "files/formats.h"

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/wording.h"
#include "codec/file_name.h"

namespace sluice {

v1::FileFormat FormatOfInput(const std::string& path, v1::FileFormat chosen) {
  if (chosen != v1::FILE_FORMAT_UNSPECIFIED) return chosen;
  const FileName name(path);
  if (name.is_csv()) return v1::FILE_FORMAT_CSV;
  return name.is_messages() ? v1::FILE_FORMAT_MESSAGES : v1::FILE_FORMAT_JSONL;
}

v1::FileFormat FormatOfOutput(const std::string& path, v1::FileFormat usual) {
  return FileName(path).is_csv() ? v1::FILE_FORMAT_CSV : usual;
}

v1::Encoding EncodingOf(v1::FileFormat format) {
  if (format == v1::FILE_FORMAT_CSV) return v1::ENCODING_CSV;
  return format == v1::FILE_FORMAT_MESSAGES || format == v1::FILE_FORMAT_MESSAGE
             ? v1::ENCODING_MESSAGES
             : v1::ENCODING_JSON;
}

absl::Status CheckNameOfOutput(const std::string& path, v1::FileFormat format, bool has_chosen,
                               absl::string_view how_to_get_messages) {
  const FileName name(path);
  const auto refuse = [&](absl::string_view reason) {
    return Failure(ProblemKind::kPipeline, absl::StrCat(Printable(path), " is named as a ",
                                                        Code(name.type), " file, but ", reason));
  };
  if (name.is_other_compression())
    return refuse("Sluice packs only as .gz or .zst; end the name with one of those");
  if (has_chosen) return absl::OkStatus();
  if (name.is_other_format())
    return refuse(
        "Sluice doesn't write that format; end the name with .jsonl, .json, .csv or .tsv");
  if (name.is_messages() && format != v1::FILE_FORMAT_MESSAGES)
    return refuse(absl::StrCat("it would get JSON; rename it, or ", how_to_get_messages));
  if (name.is_json() && format == v1::FILE_FORMAT_CSV)
    return refuse("it would get CSV; end the name with .csv");
  if (name.is_csv() && format != v1::FILE_FORMAT_CSV)
    return refuse("it would get JSON; end the name with .json");
  return absl::OkStatus();
}

}  // namespace sluice
