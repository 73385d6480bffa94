#include "record/json_text.h"

#include <unicode/utf16.h>

#include <charconv>
#include <cstdint>
#include <optional>
#include <bit>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
#include "base/utf8.h"
#include "base/bytes.h"

namespace sluice {
namespace {

constexpr size_t kUnitLength = 6;  // \uXXXX

bool IsSpecial(char c) { return static_cast<uint8_t>(c) < 0x20 || c == '"' || c == '\\'; }

constexpr uint64_t kOnes = 0x0101010101010101;

// The top bit of the lowest byte of `word` that is `byte`, and perhaps of some after it.
uint64_t FindByte(uint64_t word, uint8_t byte) {
  word ^= kOnes * byte;
  return (word - kOnes) & ~word & kOnes << 7;
}

// Whether any of eight bytes is special, or starts like half a surrogate pair.
bool MayHoldSpecial(uint64_t word) {
  return (FindByte(word & kOnes * 0xE0, 0) | FindByte(word, '"') | FindByte(word, '\\') | FindByte(word, 0xED)) != 0;
}

bool IsSurrogateAt(absl::string_view text, size_t at) {
  return text[at] == '\xED' && at + 2 < text.size() && static_cast<uint8_t>(text[at + 1]) >= 0xA0;
}

uint32_t SurrogateAt(absl::string_view text, size_t at) {
  return 0xD000 | (text[at + 1] & 0x3F) << 6 | (text[at + 2] & 0x3F);
}

std::optional<uint32_t> ReadUnit(absl::string_view text) {
  if (text.size() < kUnitLength || !absl::StartsWith(text, "\\u")) return std::nullopt;
  uint32_t unit = 0;
  const char* end = text.data() + kUnitLength;
  if (std::from_chars(text.data() + 2, end, unit, 16).ptr != end) return std::nullopt;
  return unit;
}

// The character for one `\u` escape or a pair of them, and their length, which is 0 if they are wrong.
std::pair<uint32_t, size_t> ReadUnits(absl::string_view text) {
  const std::optional<uint32_t> unit = ReadUnit(text);
  if (!unit) return {};
  if (U16_IS_LEAD(*unit)) {
    if (const auto trail = ReadUnit(text.substr(kUnitLength)); trail && U16_IS_TRAIL(*trail))
      return {U16_GET_SUPPLEMENTARY(*unit, *trail), 2 * kUnitLength};
  }
  return {*unit, kUnitLength};
}

}  // namespace

bool NeedsEscapes(absl::string_view text) {
  size_t at = 0;
  while (at + 8 <= text.size() && !MayHoldSpecial(LoadAt<uint64_t>(text.data() + at))) at += 8;
  if (at > 0 && at + 8 > text.size() && !MayHoldSpecial(LoadAt<uint64_t>(text.end() - 8))) return false;
  for (; at < text.size(); ++at) {
    if (IsSpecial(text[at]) || IsSurrogateAt(text, at)) return true;
  }
  return false;
}

absl::string_view JoinSurrogates(absl::string_view text, std::string& storage) {
  constexpr size_t kHalf = 3;
  size_t copied = 0;
  for (size_t at = text.find('\xED'); at != absl::string_view::npos && at + kHalf < text.size();
       at = text.find('\xED', at + 1)) {
    if (!IsSurrogateAt(text, at) || !IsSurrogateAt(text, at + kHalf)) continue;
    const uint32_t lead = SurrogateAt(text, at);
    const uint32_t trail = SurrogateAt(text, at + kHalf);
    if (!U16_IS_LEAD(lead) || !U16_IS_TRAIL(trail)) continue;
    storage.append(text.data() + copied, at - copied);
    AppendCodePoint(U16_GET_SUPPLEMENTARY(lead, trail), storage);
    copied = at + 2 * kHalf;
  }
  return copied == 0 ? text : storage.append(text.data() + copied, text.size() - copied);
}

std::string QuoteJson(absl::string_view text) {
  std::string out;
  out.reserve(text.size() + 8);
  out += '"';
  for (size_t at = 0; at < text.size(); ++at) {
    const char c = text[at];
    if (IsSurrogateAt(text, at)) {
      absl::StrAppendFormat(&out, "\\u%04x", SurrogateAt(text, at));
      at += 2;
    } else if (!IsSpecial(c)) {
      out += c;
    } else if (const size_t which = kEscaped.find(c); which != absl::string_view::npos) {
      out += {'\\', kEscapeLetters[which]};
    } else {
      absl::StrAppendFormat(&out, "\\u%04x", c);
    }
  }
  out += '"';
  return out;
}

size_t ReadEscape(absl::string_view text, std::string& out) {
  if (text.size() < 2) return 0;
  if (const char plain = Unescaped(text[1]); plain != '\0') {
    out += plain;
    return 2;
  }
  const auto [c, length] = ReadUnits(text);
  if (length > 0) AppendCodePoint(c, out);
  return length;
}

char* Unescape(absl::string_view escaped, char* out) {
  const char* from = escaped.begin();
  const char* const end = escaped.end();
  while (from < end) {
    if (end - from >= 8) {
      const auto word = LoadAt<uint64_t>(from);
      const int plain = std::countr_zero(FindByte(word, '\\')) / 8;
      StoreAt(out, word);
      from += plain;
      out += plain;
      if (plain == 8) continue;
    } else if (*from != '\\') {
      *out++ = *from++;
      continue;
    }
    if (const char plain = Unescaped(from[1]); plain != '\0') {
      *out++ = plain;
      from += 2;
      continue;
    }
    const auto [c, length] = ReadUnits({from, static_cast<size_t>(end - from)});
    out = WriteCodePoint(c, out);
    from += length;
  }
  return out;
}

}  // namespace sluice
