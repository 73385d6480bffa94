#include "mesh/body_type.h"

#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "mesh/refusal.h"

namespace sluice::mesh {
namespace {

std::optional<BodyType::Format> FormatOf(absl::string_view media_type) {
  // The format has no registered name, so these are all in use.
  constexpr auto kNamesOfJsonLines = std::to_array<absl::string_view>(
      {"ndjson", "x-ndjson", "jsonl", "x-jsonl", "jsonlines", "x-jsonlines", "stream+json"});
  if (media_type == "text/json") return BodyType::Format::kJson;
  if (!absl::ConsumePrefix(&media_type, "application/")) return std::nullopt;
  if (media_type == "grpc" || media_type == "grpc+proto") return BodyType::Format::kGrpc;
  if (absl::StartsWith(media_type, "grpc")) return std::nullopt;
  if (std::ranges::count(kNamesOfJsonLines, media_type) > 0) return BodyType::Format::kJsonLines;
  if (media_type == "json" || absl::EndsWith(media_type, "+json")) return BodyType::Format::kJson;
  return std::nullopt;
}

// A receiver that heeds it would read other text than the pipeline did.
bool NamesOtherCharset(absl::string_view parameter) {
  const std::vector<absl::string_view> words =
      absl::StrSplit(parameter, absl::ByAnyChar("=\" \t"), absl::SkipEmpty());
  return !words.empty() && absl::StartsWith(words.front(), "charset") && words.back() != "utf-8" &&
         words.back() != "utf8" && words.back() != "us-ascii";
}

}  // namespace

absl::StatusOr<BodyType> BodyType::Of(const Headers& headers) {
  // A part may be valid JSON, in which the pipeline's paths find nothing to mask.
  const std::string range = headers.Keyword("content-range");
  if (headers.Number(":status") == 206 ? !IsRangeOfRecords(range)
                                       : absl::StrContains(range, "bytes"))
    return Malformed("the body is only some bytes of the whole");

  const std::string content_type = headers.Keyword("content-type");
  const std::vector<absl::string_view> parts = absl::StrSplit(content_type, ';');
  const std::optional<Format> format = FormatOf(absl::StripAsciiWhitespace(parts.front()));
  if (!format) return Malformed("the body's `content-type` is not JSON, JSON Lines or gRPC");
  if (absl::StrContains(content_type, ','))
    return Malformed("the body has several `content-type`s");
  if (std::ranges::any_of(std::span(parts).subspan(1), NamesOtherCharset))
    return Malformed("the body's `charset` is not UTF-8");

  const std::string encoding = headers.Keyword("content-encoding");
  const bool is_gzipped = encoding == "gzip" || encoding == "x-gzip";
  if (!is_gzipped && !encoding.empty() && encoding != "identity")
    return Malformed("the body's `content-encoding` is not gzip");
  return BodyType{*format, is_gzipped, headers.Keyword("grpc-encoding") == "gzip"};
}

bool NeedsBody(const Headers& request) {
  const std::string method = request.Keyword(":method");
  if (method != "post" && method != "put" && method != "patch") return false;
  const std::vector<std::string> parts =
      absl::StrSplit(request.Keyword("content-type"), absl::ByAnyChar(",; \t"));
  return std::ranges::any_of(
      parts, [](const std::string& part) { return FormatOf(part) == BodyType::Format::kJson; });
}

}  // namespace sluice::mesh
