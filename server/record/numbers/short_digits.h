#pragma once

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
  // For a JSON number without its sign. Nothing if it has an exponent, or more than eight bytes.
  static std::optional<ShortDigits> Of(absl::string_view spelling) {
    constexpr uint64_t kOnes = 0x0101010101010101;
    const auto size = static_cast<int>(spelling.size());
    if (spelling.size() > 8) return std::nullopt;
    const uint64_t word = LoadShort(spelling);
    if ((word & kOnes * 0x40) != 0) return std::nullopt;
    // Digits have this bit. The point lacks it, and so do the zeros past the end.
    const int point = std::countr_zero(~word & kOnes * 0x10) / 8;
    const uint64_t whole = ~(~uint64_t{0} << 4 * point << 4 * point);
    return ShortDigits{((word & whole) | (word >> 8 & ~whole)) & kOnes * 0x0F,
                       size - (point < size ? 1 : 0), point};
  }

  // Each two digits as a number in the low byte of their two.
  static uint64_t Pairs(uint64_t digits) {
    return (digits * 10 + (digits >> 8)) & 0x00FF00FF00FF00FF;
  }

  // The whole number that they spell, without the point.
  uint32_t ToInteger() const {
    const uint64_t pairs = Pairs(digits << 8 * (8 - count));
    const uint64_t fours = (pairs * 100 + (pairs >> 16)) & 0x0000FFFF0000FFFF;
    return static_cast<uint32_t>(fours * 10000 + (fours >> 32));
  }

  // From 0 to 9 in each byte, the first in the lowest.
  uint64_t digits;
  int count;
  // How many stand before the point.
  int point;
};

}  // namespace sluice
