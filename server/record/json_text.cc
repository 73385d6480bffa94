#include "record/json_text.h"

#include <unicode/utf16.h>

#include <charconv>
#include <cstdint>
#include <optional>

#include "absl/strings/match.h"
#include "absl/strings/str_format.h"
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

}  // namespace

bool NeedsEscapes(absl::string_view text) {
  for (size_t at = 0; at < text.size(); ++at) {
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
  const std::optional<uint32_t> unit = ReadUnit(text);
  if (!unit) return 0;
  if (U16_IS_LEAD(*unit)) {
    if (const auto trail = ReadUnit(text.substr(kUnitLength)); trail && U16_IS_TRAIL(*trail)) {
      AppendCodePoint(U16_GET_SUPPLEMENTARY(*unit, *trail), out);
      return 2 * kUnitLength;
    }
  }
  AppendCodePoint(*unit, out);
  return kUnitLength;
}

}  // namespace sluice
