#pragma once

#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "base/bytes.h"

namespace sluice {

inline constexpr absl::string_view kByteOrderMark = "\xEF\xBB\xBF";

inline bool IsUtf8Continuation(char byte) { return (static_cast<uint8_t>(byte) & 0xC0) == 0x80; }

inline constexpr uint64_t kTopBits = 0x8080808080808080;

inline bool IsAscii(absl::string_view text) {
  if (text.size() < 8) return text.empty() || (LoadShort(text) & kTopBits) == 0;
  auto all = LoadAt<uint64_t>(text.end() - 8);
  for (size_t at = 0; at + 8 < text.size(); at += 8) all |= LoadAt<uint64_t>(text.data() + at);
  return (all & kTopBits) == 0;
}

inline size_t CountCodePoints(absl::string_view text) {
  size_t count = text.size();
  for (; text.size() >= 8; text.remove_prefix(8)) {
    const auto word = LoadAt<uint64_t>(text.data());
    // A one in each continuation byte, and their sum in the top byte.
    count -= ((word & ~(word << 1) & kTopBits) >> 7) * (kTopBits >> 7) >> 56;
  }
  return count - std::count_if(text.begin(), text.end(), IsUtf8Continuation);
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
inline char* WriteCodePoint(uint32_t c, char* out) {
  size_t size = 0;
  U8_APPEND_UNSAFE(reinterpret_cast<uint8_t*>(out), size, c);
  return out + size;
}

inline void AppendCodePoint(uint32_t c, std::string& out) {
  std::array<char, U8_MAX_LENGTH> bytes{};
  out.append(bytes.data(), WriteCodePoint(c, bytes.data()));
}

}  // namespace sluice
