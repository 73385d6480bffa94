// JSON's spelling of strings and numbers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "base/bytes.h"

namespace sluice {

inline constexpr absl::string_view kEscapeLetters = "\"\\bfnrt/";
inline constexpr absl::string_view kEscaped = "\"\\\b\f\n\r\t/";

inline bool IsJsonSpace(char c) { return c == ' ' || c == '\n' || c == '\r' || c == '\t'; }

inline bool IsDigit(char c) { return c >= '0' && c <= '9'; }

// The length of the JSON number at the start of `text`, or 0.
inline size_t JsonNumberLength(absl::string_view text) {
  size_t at = 0;
  const auto skip = [&](char a, char b) {
    const bool found = at < text.size() && (text[at] == a || text[at] == b);
    at += found ? 1 : 0;
    return found;
  };
  const auto skip_digits = [&] {
    const size_t begin = at;
    while (at < text.size() && IsDigit(text[at])) ++at;
    return at > begin;
  };
  skip('-', '-');
  if (!skip('0', '0') && !skip_digits()) return 0;
  size_t length = at;
  if (skip('.', '.')) {
    if (!skip_digits()) return length;
    length = at;
  }
  if (!skip('e', 'E')) return length;
  skip('+', '-');
  return skip_digits() ? at : length;
}

[[gnu::always_inline]] inline bool IsJsonNumber(absl::string_view text) {
  // Most are a few digits, perhaps with a point.
  size_t at = 0;
  while (at < text.size() && IsDigit(text[at])) ++at;
  if (at == 1 || (at > 1 && text[0] != '0')) {
    if (at + 1 < text.size() && text[at] == '.') {
      for (++at; at < text.size() && IsDigit(text[at]);) ++at;
    }
    if (at == text.size()) return true;
  }
  return !text.empty() && JsonNumberLength(text) == text.size();
}

// Whether all of `text` is printable ASCII that JSON writes as it is.
inline bool IsPlainAscii(absl::string_view text) {
  constexpr uint64_t kOnes = 0x0101010101010101;
  // Some top bit is set if a byte has it, or is below a space, a quote or a backslash.
  const auto others = [](uint64_t word) {
    return word | (word - kOnes * ' ') | ((word ^ kOnes * '"') - kOnes) |
           ((word ^ kOnes * '\\') - kOnes);
  };
  const size_t size = text.size();
  uint64_t found = 0;
  if (size >= 8) {
    found = others(LoadAt<uint64_t>(text.end() - 8));
    for (size_t at = 0; at + 8 < size; at += 8) found |= others(LoadAt<uint64_t>(text.data() + at));
  } else if (size >= 4) {
    found =
        others(LoadAt<uint32_t>(text.data()) | uint64_t{LoadAt<uint32_t>(text.end() - 4)} << 32);
  } else {
    for (const char byte : text) found |= others(kOnes * static_cast<uint8_t>(byte));
  }
  return (found & kOnes << 7) == 0;
}

// The size of `text` as a JSON string, quotes included.
size_t QuotedSize(absl::string_view text);
// Writes that string, and returns its end. It may write kMinifySlack bytes past that. In `text`
// each quote takes `quote_width` bytes.
char* WriteQuoted(absl::string_view text, char* out, size_t quote_width = 1);

// `text`, in which two halves of a surrogate pair that have come together are one character, as
// they would be once written and read: itself, or a view of `storage`.
absl::string_view JoinSurrogates(absl::string_view text, std::string& storage);

// `text` as a JSON string, quotes included.
std::string QuoteJson(absl::string_view text);

// By letter: what a backslash and that stand for, or zero for `u` and for what is no escape.
inline constexpr auto kUnescaped = [] {
  std::array<char, 256> table{};
  for (size_t i = 0; i < kEscaped.size(); ++i) table[kEscapeLetters[i]] = kEscaped[i];
  return table;
}();
inline char Unescaped(char letter) { return kUnescaped[static_cast<uint8_t>(letter)]; }

// Reads the escape whose backslash starts `text`, and appends its character to `out`. A surrogate
// pair is one escape. Returns its length, or 0 if JSON has no such escape.
size_t ReadEscape(absl::string_view text, std::string& out);

// Writes the characters for what stands between a JSON string's quotes, whose escapes must be good.
// They take no more bytes than that does. Returns their end.
char* Unescape(absl::string_view escaped, char* out);

}  // namespace sluice
