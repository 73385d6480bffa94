#pragma once

#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"

namespace sluice {

inline constexpr absl::string_view kByteOrderMark = "\xEF\xBB\xBF";

inline bool IsUtf8Continuation(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) == 0x80; }

inline size_t CountCodePoints(absl::string_view text) {
  return text.size() - std::count_if(text.begin(), text.end(), IsUtf8Continuation);
}

// Reads the character at `at` and moves past it. Negative if the bytes there are not UTF-8.
inline int32_t NextCodePoint(absl::string_view text, size_t& at) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(text.data());
  int32_t c = 0;
  U8_NEXT(bytes, at, text.size(), c);  // NOLINT(bugprone-inc-dec-in-conditions): ICU's macro.
  return c;
}

// The offset of the first byte that is not UTF-8, or npos.
inline size_t FindInvalidUtf8(absl::string_view text) {
  for (size_t at = 0; at < text.size();) {
    const size_t begin = at;
    if (NextCodePoint(text, at) < 0) return begin;
  }
  return absl::string_view::npos;
}

// Half a surrogate pair is written like any other three-byte character.
inline void AppendCodePoint(uint32_t c, std::string& out) {
  std::array<uint8_t, U8_MAX_LENGTH> bytes{};
  size_t size = 0;
  U8_APPEND_UNSAFE(bytes, size, c);
  out.append(reinterpret_cast<const char*>(bytes.data()), size);
}

}  // namespace sluice
