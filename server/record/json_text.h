// JSON's spelling of strings and numbers.
#pragma once

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"

namespace sluice {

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

inline bool IsJsonNumber(absl::string_view text) {
  return !text.empty() && JsonNumberLength(text) == text.size();
}

// Whether JSON can't write `text` as it is between quotes.
bool NeedsEscapes(absl::string_view text);

// `text` as a JSON string, quotes included.
std::string QuoteJson(absl::string_view text);

// Reads the escape whose backslash starts `text`, and appends its character to `out`. A surrogate
// pair is one escape. Returns its length, or 0 if JSON has no such escape.
size_t ReadEscape(absl::string_view text, std::string& out);

}  // namespace sluice
