#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "base/bytes.h"

namespace sluice {

// The digits of an everyday number, in one word. Working on them at once spares the branches of a
// loop, which the processor can't foresee.
struct ShortDigits {
  static constexpr uint64_t kOnes = 0x0101010101010101;

  // For a JSON number without its sign. Nothing if it has an exponent, or more than eight bytes.
  [[gnu::always_inline]] static std::optional<ShortDigits> Of(absl::string_view spelling) {
    if (spelling.size() > 8) return std::nullopt;
    const uint64_t word = LoadShort(spelling);
    if ((word & kOnes * 0x40) != 0) return std::nullopt;
    return OfWord(word, static_cast<int>(spelling.size()));
  }

  // The same for any text. Nothing unless it is digits, with at most one point.
  [[gnu::always_inline]] static std::optional<ShortDigits> OfText(absl::string_view text) {
    if (text.size() - 1 >= 8) return std::nullopt;
    const uint64_t word = LoadShort(text);
    const uint64_t values = word ^ kOnes * '0';
    const uint64_t others =
        (values | ((values & kOnes * 0x7F) + kOnes * 0x76)) & kOnes * 0x80 >> 8 * (8 - text.size());
    const uint64_t other_than_points = (word ^ kOnes * '.') & (others >> 7) * 0xFF;
    if (((others & (others - 1)) | other_than_points) != 0 || word == '.') return std::nullopt;
    return OfWord(word, static_cast<int>(text.size()));
  }

  // For `size` digits, of which one may be a point instead, and zeros after them.
  [[gnu::always_inline]] static ShortDigits OfWord(uint64_t word, int size) {
    // Digits have this bit. The point lacks it, and so do the zeros past the end.
    const uint64_t others = ~word & kOnes * 0x10;
    const uint64_t whole = ((others & -others) >> 4) - 1;
    const int point = std::countr_zero(others) / 8;
    return {((word & whole) | (word >> 8 & ~whole)) & kOnes * 0x0F, size - (point < size ? 1 : 0),
            point};
  }

  // Writes a `number` from 1 to 99,999,999, of which up to 7 `places` follow the point, without
  // needless zeros. It needs room for 17 bytes, and returns how many count.
  static size_t Write(uint64_t number, int places, char* out) {
    const uint64_t fours = number / 10000 | number % 10000 << 32;
    const uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007F0000007F;
    const uint64_t pairs = hundreds | (fours - hundreds * 100) << 16;
    const uint64_t tens = (pairs * 103 >> 10) & 0x000F000F000F000F;
    const uint64_t eight = tens | (pairs - tens * 10) << 8;
    const int skipped = std::min(std::countr_zero(eight) / 8, 7 - places);
    const int whole = 8 - places - skipped;
    const int fraction = places - std::min(std::countl_zero(eight) / 8, places);
    const uint64_t text = eight | 0x3030303030303030;
    StoreAt(out, text >> 8 * skipped);
    out[whole] = '.';
    StoreAt(out + whole + 1, text >> 8 * (7 - places) >> 8);
    return whole + fraction + (fraction > 0 ? 1 : 0);
  }

  // Each two digits as a number in the low byte of their two.
  static uint64_t Pairs(uint64_t digits) {
    return (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
  }

  // The whole number that they spell, without the point.
  uint32_t ToInteger() const {
    const uint64_t pairs = Pairs(digits << 8 * (8 - count));
    const uint64_t fours = (pairs * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF;
    return static_cast<uint32_t>(fours * (uint64_t{10000} << 32 | 1) >> 32);
  }

  // From 0 to 9 in each byte, the first in the lowest.
  uint64_t digits;
  int count;
  // How many stand before the point.
  int point;
};

}  // namespace sluice
