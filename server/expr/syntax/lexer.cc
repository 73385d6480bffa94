#include "expr/syntax/lexer.h"

#include <re2/re2.h>
#include <unicode/uchar.h>

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "expr/syntax/fault.h"
#include "record/json/json_text.h"

namespace sluice {
namespace {

// Longer ones first.
constexpr auto kSymbols = std::to_array<absl::string_view>(
    {"...", "===", "!==", "==", "!=", "<=", ">=", "&&", "||", "??", "=>", "<", ">", "!", "+",
     "-",   "*",   "/",   "%",  "?",  ":",  ".",  ",",  "(",  ")",  "[",  "]", "{", "}", "$"});

struct Habit {
  absl::string_view written;
  absl::string_view advice;
};

constexpr absl::string_view kCurly = "text needs straight quotes (\" or '), not curly ones";

// What other languages and web pages bring. Those that start like a symbol are checked before it.
constexpr auto kMisleadingHabits = std::to_array<Habit>({
    {"<>", "write `!=` for `<>`"},
    {"?.", "write `.` for `?.`: a path through null already gives missing"},
    {"[?", "this is a JSONPath filter; write `filter(items, x => …)`, or use `query`"},
    {"${", "there are no templates; join texts with `+`, as in `\"INV-\" + text(id)`"},
    {"**", "there is no `**`; multiply instead"},
    {"//", "expressions have no comments; use YAML's `#` outside the expression"},
});
constexpr auto kHabits = std::to_array<Habit>({
    {"=", "write `==` to compare"},
    {"&", "write `&&` or `and`"},
    {"|", "write `||` or `or`"},
    {"`", "text needs \" or ' quotes, and is joined with `+`; a field is written `$[\"a name\"]`"},
    {"“", kCurly},
    {"”", kCurly},
    {"„", kCurly},
    {"‘", kCurly},
    {"’", kCurly},
    {"\u00A0", "this is a no-break space; write an ordinary space"},
    {"\u202F", "this is a no-break space; write an ordinary space"},
    {"\u200B", "this is an invisible zero-width space; delete it"},
    {"–", "this is a dash; write `-`"},
    {"−", "this is a typographic minus; write `-`"},
    {"≥", "write `>=`"},
    {"≤", "write `<=`"},
    {"≠", "write `!=`"},
    {"@", "a field with `@` in its name is written `$[\"@name\"]`"},
});

template <size_t N>
const Habit* FindHabit(const std::array<Habit, N>& habits, absl::string_view rest) {
  const auto* found = std::find_if(habits.begin(), habits.end(), [&](const Habit& habit) {
    return absl::StartsWith(rest, habit.written);
  });
  return found == habits.end() ? nullptr : found;
}

size_t NameLength(absl::string_view text) {
  size_t length = 0;
  for (size_t at = 0; at < text.size(); length = at) {
    const int32_t c = NextCodePoint(text, at);
    const UProperty property = length == 0 ? UCHAR_XID_START : UCHAR_XID_CONTINUE;
    if (c != '_' && (c < 0 || u_hasBinaryProperty(c, property) == 0)) break;
  }
  return length;
}

absl::StatusOr<Token> ReadText(absl::string_view source, size_t begin) {
  std::string text;
  PatternSpelling pattern;
  size_t at = begin + 1;
  while (at < source.size() && source[at] != source[begin]) {
    const size_t before = text.size();
    const absl::string_view pair = source.substr(at, 2);
    if (source[at] != '\\') {
      text += source[at++];
    } else if (pair == "\\'") {
      text += '\'';
      at += 2;
    } else if (const size_t length = ReadEscape(source.substr(at), text); length > 0) {
      at += length;
    } else {
      if (!pattern.stray_backslash) pattern.stray_backslash = at;
      text += source[at++];
    }
    absl::StrAppend(&pattern.text, pair == "\\b" ? pair : absl::string_view(text).substr(before));
  }
  if (at == source.size())
    return FaultAt(begin, "this text has no closing quote; YAML ends a bare line at ` #`");
  return Token{Token::Type::kText, begin, at + 1, std::move(text), std::move(pattern)};
}

// The date that starts at `begin` and would pass for arithmetic, or "".
absl::string_view UnquotedDate(absl::string_view source, size_t begin) {
  static const LazyRE2 kDate = {R"((?:(\d{4}-\d\d-\d\d)"
                                R"(|(?:19|2[01])\d\d-(?:0?[1-9]|1[0-2])-[0-3]?\d)"
                                R"(|(?:19|2[01])\d\d/(?:0?[1-9]|1[0-2])/[0-3]?\d)"
                                R"(|[0-3]?\d-[0-3]?\d-(?:19|2[01])\d\d)"
                                R"(|[0-3]?\d/[0-3]?\d/(?:19|2[01])\d\d)"
                                R"(|(?:19|2[01])\d\d-(?:0[1-9]|1[0-2]))(?:$|[^\d.])))"};
  // `bits/2048/8/2` is no date.
  if (begin > 0 && (source[begin - 1] == '/' || source[begin - 1] == '*')) return "";
  re2::StringPiece rest(source.data() + begin, source.size() - begin);
  re2::StringPiece date;
  return RE2::Consume(&rest, *kDate, &date) ? source.substr(begin, date.size()) : "";
}

absl::StatusOr<Token> ReadNumber(absl::string_view source, size_t begin) {
  if (const absl::string_view date = UnquotedDate(source, begin); !date.empty()) {
    return FaultAt(begin,
                   absl::StrCat("a date is text, so it needs quotes: ", Code(QuoteJson(date)),
                                ", inside YAML's own if it stands alone; for arithmetic, "
                                "put spaces around the operators"));
  }
  const size_t end = begin + JsonNumberLength(source.substr(begin));
  size_t word_end = end;
  while (word_end < source.size() && IsDigit(source[word_end])) ++word_end;
  word_end += NameLength(source.substr(word_end));
  const absl::string_view word = source.substr(begin, word_end - begin);
  if (word_end == end) return Token{Token::Type::kNumber, begin, end, std::string(word)};
  if (begin >= 2 && source[begin - 1] == '-' && IsDigit(source[begin - 2])) {
    return FaultAt(begin, "a date is text, so it needs quotes: `\"2026-01-31\"`");
  }
  return FaultAt(
      begin, absl::StrCat(Code(word), " is not a number; text is written ", Code(QuoteJson(word)),
                          ", and a field ", Code(absl::StrCat("$[", QuoteJson(word), "]"))));
}

absl::StatusOr<Token> ReadToken(absl::string_view source, size_t at) {
  const absl::string_view rest = source.substr(at);
  if (rest.front() == '"' || rest.front() == '\'') return ReadText(source, at);
  if (IsDigit(rest.front())) return ReadNumber(source, at);
  const size_t sigil = rest.front() == '$' ? 1 : 0;
  if (const size_t length = NameLength(rest.substr(sigil)); length > 0) {
    return Token{sigil == 0 ? Token::Type::kName : Token::Type::kParam, at, at + sigil + length,
                 std::string(rest.substr(sigil, length))};
  }
  if (const Habit* habit = FindHabit(kMisleadingHabits, rest)) {
    return FaultAt(at, std::string(habit->advice));
  }
  for (const absl::string_view symbol : kSymbols) {
    if (absl::StartsWith(rest, symbol)) {
      return Token{Token::Type::kSymbol, at, at + symbol.size(), std::string(symbol)};
    }
  }
  if (const Habit* habit = FindHabit(kHabits, rest)) return FaultAt(at, std::string(habit->advice));
  size_t length = 0;
  NextCodePoint(rest, length);
  return FaultAt(at, absl::StrCat("unexpected ", Code(rest.substr(0, length)),
                                  R"(; a field with that in its name is written `$["a name"]`)"));
}

}  // namespace

absl::StatusOr<std::vector<Token>> Tokenize(absl::string_view source) {
  std::vector<Token> tokens;
  for (size_t at = 0;; at = tokens.back().end) {
    while (at < source.size() && IsJsonSpace(source[at])) ++at;
    if (at == source.size()) break;
    ASSIGN_OR_RETURN(tokens.emplace_back(), ReadToken(source, at));
  }
  const size_t end = tokens.empty() ? 0 : tokens.back().end;
  tokens.push_back({Token::Type::kEnd, end, end, ""});
  return tokens;
}

bool IsName(absl::string_view text) { return !text.empty() && NameLength(text) == text.size(); }

}  // namespace sluice
