#include "expr/regex/regex_lookahead.h"

#include <algorithm>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/utf8.h"
#include "expr/regex/regex.h"

namespace sluice {
namespace {

size_t CharacterLength(absl::string_view text) {
  size_t length = 0;
  NextCodePoint(text, length);
  return length;
}

// The length of what `syntax` matches at the start of `text`, or 0.
size_t MatchLength(const RE2& syntax, absl::string_view text) {
  re2::StringPiece rest = Regex::Piece(text);
  return RE2::Consume(&rest, syntax) ? text.size() - rest.size() : 0;
}

std::string PartialPattern(absl::string_view pattern) {
  // What starts or ends a group, sets flags, separates alternatives or repeats.
  static const LazyRE2 kStructure = {
      R"(\(\?P<[^>]*>|\(\?[a-zA-Z-]*[:)]|[()|*+?]|\{(?:0|[1-9]\d{0,7})(?:,(?:0|[1-9]\d{0,7})?)?\})"};
  // An escape or a class.
  static const LazyRE2 kLongAtom = {
      R"((?s)\\(?:[pPx]\{[^}]*\}|[pP].|x..|[0-7]{1,3}|.)|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*\])"};
  std::string partial;
  bool quoted = false;
  while (!pattern.empty()) {
    size_t length = 0;
    if (absl::StartsWith(pattern, quoted ? "\\E" : "\\Q")) {
      quoted = !quoted;
      length = 2;
    } else if (quoted) {
      length = CharacterLength(pattern);
      absl::StrAppend(&partial, "(?:", RE2::QuoteMeta({pattern.data(), length}), "|\\z)");
    } else if (length = MatchLength(*kStructure, pattern); length > 0) {
      absl::StrAppend(&partial, pattern.substr(0, length));
    } else {
      length = std::max(MatchLength(*kLongAtom, pattern), CharacterLength(pattern));
      absl::StrAppend(&partial, "(?:", pattern.substr(0, length), "|\\z)");
    }
    pattern.remove_prefix(length);
  }
  return partial;
}

RE2::Options PartialOptions() {
  RE2::Options options(RE2::Quiet);
  options.set_max_mem(4 * options.max_mem());
  return options;
}

}  // namespace

RegexLookahead::RegexLookahead(absl::string_view pattern)
    : partial_(PartialPattern(pattern), PartialOptions()) {}

size_t RegexLookahead::Measure(absl::string_view text, size_t from, size_t end) const {
  size_t reached = 0;
  for (size_t window = 8;; window *= 2) {
    size_t cut = end + window;
    while (cut < text.size() && IsUtf8Continuation(text[cut])) ++cut;
    if (cut >= text.size()) return text.size() - end;
    re2::StringPiece match;
    if (partial_.Match({text.data(), cut}, from, cut, RE2::UNANCHORED, &match, 1) &&
        match.end() < text.data() + cut) {
      return reached;
    }
    reached = window;
  }
}

}  // namespace sluice
