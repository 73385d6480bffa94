#include "expr/jsonpath/json_path_pattern.h"

#include <unicode/uniset.h>

#include <string>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "expr/regex/regex.h"
#include "expr/syntax/fault.h"

namespace sluice::jsonpath {
namespace {

absl::Status TooLargeForRe2(absl::string_view pattern) {
  return FaultAt(0,
                 absl::StrCat("the JSONPath's pattern ", Code(pattern),
                              " is too large; a repeat, with those around it, may count to 1000"));
}

// The characters of a category such as `\p{Cn}`, as they are listed in a class.
std::string RangesOf(absl::string_view category) {
  UErrorCode error = U_ZERO_ERROR;
  const icu::UnicodeSet set(icu::UnicodeString::fromUTF8(absl::StrCat("[", category, "]")), error);
  std::string ranges;
  for (int32_t i = 0; i < set.getRangeCount(); ++i) {
    absl::StrAppend(&ranges, "\\x{", absl::Hex(set.getRangeStart(i)), "}-\\x{",
                    absl::Hex(set.getRangeEnd(i)), "}");
  }
  return ranges;
}

// RE2 differs in this: its dot matches a carriage return, it knows no unassigned characters, and it
// takes a repeat for plain text if a count has many digits or a leading zero.
absl::StatusOr<std::unique_ptr<const Regex>> Translate(absl::string_view pattern) {
  static const LazyRE2 kUnassigned = {R"((\\[pP]\{Cn?\}))"};
  static const LazyRE2 kRepeat = {R"(\{0*(\d+)(?:(,)(?:0*(\d+))?)?\})"};
  std::string translated;
  bool in_class = false;
  for (re2::StringPiece rest = Regex::Piece(pattern); !rest.empty();) {
    const char c = rest[0];
    std::string category;
    std::string least;
    std::string comma;
    std::string most;
    if (c == '\\' && RE2::Consume(&rest, *kUnassigned, &category)) {
      absl::StrAppend(&translated, in_class ? "" : "[", RangesOf(category), in_class ? "" : "]");
      if (translated.size() > pattern.size() + kMiB) return TooLargeForRe2(pattern);
    } else if (c == '{' && !in_class && RE2::Consume(&rest, *kRepeat, &least, &comma, &most)) {
      if (least.size() > 4 || most.size() > 4) return TooLargeForRe2(pattern);
      absl::StrAppend(&translated, "{", least, comma, most, "}");
    } else {
      const absl::string_view token(rest.data(), c == '\\' && rest.size() > 1 ? 2 : 1);
      absl::StrAppend(&translated, c == '.' && !in_class ? "[^\\n\\r]" : token);
      if (c == '[' || c == ']') in_class = c == '[';
      rest.remove_prefix(token.size());
    }
  }
  auto regex = std::make_unique<const Regex>(translated);
  const RE2::ErrorCode error = regex->re().error_code();
  if (error == RE2::ErrorRepeatSize || error == RE2::ErrorPatternTooLarge) {
    return TooLargeForRe2(pattern);
  }
  return regex;
}

}  // namespace

absl::StatusOr<std::unique_ptr<const Prepared>> CompilePattern(absl::string_view pattern,
                                                               const Limits& /*limits*/) {
  return Translate(pattern);
}

absl::StatusOr<std::unique_ptr<const Prepared>> CompileLiteralPattern(absl::string_view pattern) {
  ASSIGN_OR_RETURN(std::unique_ptr<const Regex> regex, Translate(pattern));
  if (regex->re().ok()) return regex;
  return FaultAt(0, absl::StrCat("the JSONPath's regular expression is wrong: ",
                                 Printable(Shorten(regex->re().error(), 120))));
}

}  // namespace sluice::jsonpath
