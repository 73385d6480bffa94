#include "record/json/json_text.h"

#include <unicode/utf16.h>

#include <algorithm>
#include <charconv>
#include <cstdint>
#include <optional>
#include <utility>

#include "absl/strings/match.h"
#include "base/bytes.h"
#include "base/masks/json_masks.h"
#include "base/utf8.h"

namespace sluice {
namespace {

constexpr size_t kUnitLength = 6;  // \uXXXX

bool IsSpecial(char c) { return static_cast<uint8_t>(c) < 0x20 || c == '"' || c == '\\'; }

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

// The character for one `\u` escape or a pair of them, and their length, which is 0 if they are
// wrong.
std::pair<uint32_t, size_t> ReadUnits(absl::string_view text) {
  const std::optional<uint32_t> unit = ReadUnit(text);
  if (!unit) return {};
  if (U16_IS_LEAD(*unit)) {
    if (const auto trail = ReadUnit(text.substr(kUnitLength)); trail && U16_IS_TRAIL(*trail))
      return {U16_GET_SUPPLEMENTARY(*unit, *trail), 2 * kUnitLength};
  }
  return {*unit, kUnitLength};
}

// Passes `take` the pieces of `text` as JSON writes it between quotes.
template <typename Take>
void ForEachEscapedPiece(absl::string_view text, Take take) {
  constexpr absl::string_view kHexDigits = "0123456789abcdef";
  while (true) {
    const size_t plain = FindEscapable(text);
    take(text.substr(0, plain));
    text.remove_prefix(plain);
    if (text.empty()) return;
    const bool is_surrogate = IsSurrogateAt(text, 0);
    if (!is_surrogate && !IsSpecial(text[0])) {
      take(text.substr(0, 1));
    } else if (const auto* found = std::ranges::find(kEscaped, text[0]); found != kEscaped.end()) {
      take(BytesOf(std::array{'\\', kEscapeLetters[found - kEscaped.begin()]}));
    } else {
      const uint32_t unit = is_surrogate ? SurrogateAt(text, 0) : text[0];
      const auto hex = [&](int shift) { return kHexDigits[unit >> shift & 0xF]; };
      take(BytesOf(std::array{'\\', 'u', hex(12), hex(8), hex(4), hex(0)}));
    }
    text.remove_prefix(is_surrogate ? 3 : 1);
  }
}

}  // namespace

size_t QuotedSize(absl::string_view text) {
  constexpr size_t kShort = 32;
  if (text.size() > kShort) {
    if (const EscapeSurvey survey = SurveyEscapes(text); !survey.has_others)
      return text.size() + 2 + survey.usual;
  } else {
    // What each byte adds. Those that need a closer look add more than a short text can.
    static constexpr auto kAdded = [] {
      std::array<uint8_t, 256> added{};
      std::fill_n(added.begin(), 0x20, 0xFF);
      added[0xED] = 0xFF;
      for (const char byte : kEscaped) added[byte] = byte == '/' ? 0 : 1;
      return added;
    }();
    size_t added = 0;
    for (const char byte : text) added += kAdded[static_cast<uint8_t>(byte)];
    if (added <= kShort) return text.size() + 2 + added;
  }
  size_t size = 2;
  ForEachEscapedPiece(text, [&](absl::string_view piece) { size += piece.size(); });
  return size;
}

char* WriteQuoted(absl::string_view text, char* out, size_t quote_width) {
  *out++ = '"';
  while (true) {
    CopyEscaping(text, quote_width, out);
    if (text.empty()) return CopyBytes("\"", out);
    const absl::string_view rare = text.substr(0, IsSurrogateAt(text, 0) ? 3 : 1);
    ForEachEscapedPiece(rare, [&](absl::string_view piece) { out = CopyBytes(piece, out); });
    text.remove_prefix(rare.size());
  }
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
  std::string out(QuotedSize(text) + kMinifySlack, '\0');
  out.resize(WriteQuoted(text, out.data()) - out.data());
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
  while (!escaped.empty()) {
    // Where one `\u` follows another, it would get nowhere.
    if (escaped.size() > 8 && escaped[1] != 'u') CopyUnescaping(escaped, kUnescaped.data(), out);
    const char* from = escaped.begin();
    while (from < escaped.end() && *from != '\\') *out++ = *from++;
    escaped.remove_prefix(from - escaped.begin());
    if (escaped.empty()) break;
    if (const char plain = Unescaped(escaped[1]); plain != '\0') {
      *out++ = plain;
      escaped.remove_prefix(2);
    } else {
      const auto [c, length] = ReadUnits(escaped);
      out = WriteCodePoint(c, out);
      escaped.remove_prefix(length);
    }
  }
  return out;
}

}  // namespace sluice
