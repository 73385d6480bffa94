// The part of JsonParser that says what is wrong with a text, in the words of whoever wrote it.

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/strip.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "record/json/json_parser.h"
#include "record/json/json_text.h"

namespace sluice {
namespace {

constexpr absl::string_view kCutShort = "the JSON is cut short";

// The bare word or the punctuation at the start of `text`.
absl::string_view FirstWord(absl::string_view text) {
  if (text.front() == '"') return text.substr(0, text.find('"', 1) + 1);
  return text.substr(0, std::max<size_t>(1, text.find_first_of(" \t\r\n,:[]{}\"")));
}

// Names what other languages allow and JSON doesn't, or returns "".
std::string ExplainHabit(absl::string_view word) {
  if (absl::StrContains(word, "//") || absl::StrContains(word, "/*") || word.front() == '#') {
    return "JSON has no comments";
  }
  if (word.front() == '\'') return "JSON needs double quotes, not single quotes";
  if (absl::StartsWith(word, "“") || absl::StartsWith(word, "”")) {
    return "JSON needs straight double quotes, not curly quotes";
  }
  if (absl::StartsWith(word, "\u00A0")) return "a no-break space is not whitespace in JSON";
  const absl::string_view unsigned_word = absl::StripPrefix(word, "-");
  if (unsigned_word == "NaN" || unsigned_word == "Infinity") {
    return absl::StrCat(Code(word), " is not a JSON number; write null, or quote it");
  }
  return "";
}

}  // namespace

void JsonParser::ExplainGrammar() {
  error_ = {.offset = offset()};
  if (expected_ == Expected::kLess) {
    error_.cause = "the JSON nests too deep";
    error_.too_deep = true;
    return;
  }
  if (expected_ == Expected::kEscape) {
    error_.offset = bad_escape_;
    const absl::string_view rest = text_.substr(bad_escape_);
    error_.cause = absl::StrCat(Code(rest.substr(0, rest[1] == 'u' ? 6 : 2)),
                                " is not a JSON escape; a backslash is written `\\\\`");
    return;
  }
  const size_t previous = text_.substr(0, offset()).find_last_not_of(" \t\r\n");
  if (offset() == text_.size()) {
    error_ = {.offset = previous + 1, .cause = std::string(kCutShort)};
    return;
  }
  const absl::string_view word = FirstWord(text_.substr(offset()));
  if ((word == "}" || word == "]") && previous != absl::string_view::npos &&
      text_[previous] == ',') {
    error_ = {.offset = previous, .cause = "JSON allows no trailing comma"};
    return;
  }
  if (word.front() != '"') error_.cause = ExplainHabit(word);
  if (!error_.cause.empty()) return;

  absl::string_view wanted = "a JSON value";
  if (expected_ == Expected::kName) wanted = "a field name in double quotes";
  if (expected_ == Expected::kColon) wanted = "`:` after the field name";
  if (expected_ == Expected::kObjectEnd) wanted = "`,` or `}`";
  if (expected_ == Expected::kArrayEnd) wanted = "`,` or `]`";
  if (expected_ == Expected::kEnd) wanted = "the end of the record";
  error_.cause = absl::StrCat("expected ", wanted, ", found ", Code(word));
  if (offset() == 0 && absl::StartsWith(text_.substr(word.size()), ","))
    error_.cause += "; the input must be JSON, not CSV";
  if (expected_ == Expected::kEnd && word == ",") {
    error_.cause = "a trailing comma: records have commas between them only inside an array";
  }
}

void JsonParser::ExplainTokens(absl::string_view text, Arena& arena) {
  const size_t invalid = std::min(FindInvalidUtf8(text), text.size());
  size_t open_quote = absl::string_view::npos;
  size_t at = 0;
  for (bool escaped = false; at < invalid; ++at) {
    const bool in_string = open_quote != absl::string_view::npos;
    if (in_string && static_cast<uint8_t>(text[at]) < 0x20) break;
    if (text[at] == '"' && !escaped) open_quote = in_string ? absl::string_view::npos : at;
    escaped = text[at] == '\\' && !escaped;
  }

  // A mistake in the grammar before that place is likelier to be the real one.
  const absl::string_view before = text.substr(0, std::min(at, open_quote));
  if (Start(before) && ParseValue(0, arena).failed() && offset() < before.size()) {
    ExplainGrammar();
    return;
  }
  error_ = {.offset = at};
  if (at == text.size() || text[at] == '\n' || text[at] == '\r') {
    error_.cause = open_quote == absl::string_view::npos
                       ? "the JSON is empty"
                       : absl::StrCat(kCutShort, ": a string has no closing quote on its line");
  } else if (at == invalid) {
    error_.cause = absl::StrFormat("the byte 0x%02X is not UTF-8; save the text as UTF-8",
                                   static_cast<uint8_t>(text[at]));
  } else {
    error_.cause =
        absl::StrCat("a control character in a string must be written as ",
                     Code(absl::StripSuffix(QuoteJson(text.substr(at, 1)).substr(1), "\"")));
  }
}

}  // namespace sluice
