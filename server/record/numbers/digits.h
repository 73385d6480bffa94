#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "absl/strings/string_view.h"
#include "record/arena.h"
#include "record/value.h"

namespace sluice {

enum class Rounding : uint8_t { kHalfAwayFromZero, kFloor, kCeiling };

// A decimal number of any length, for all that needs no arithmetic: comparing, rounding, writing.
// Its value is 0.`digits` × 10^`point`.
struct Digits {
  // An exponent with more digits than an int64 holds leaves `point` at ± this.
  static constexpr int64_t kHugePoint = 2'000'000'000'000'000'000;

  // `spelling` is a JSON number, or one with a plus sign, leading zeros, or digits on only one
  // side of its point.
  static Digits Parse(absl::string_view spelling);

  bool is_zero() const { return digits.empty(); }
  bool is_huge() const { return point == kHugePoint || point == -kHugePoint; }
  bool is_integer() const { return point >= static_cast<int64_t>(digits.size()); }

  // Keeps `places` digits after the decimal point.
  void Round(int64_t places, Rounding rounding);

  // As computed numbers are written: no trailing zeros, and no exponent from 1e-7 up to 1e34.
  Value ToValue(Arena& arena) const;

  bool negative = false;
  std::string digits;  // Neither starts nor ends with a zero.
  int64_t point = 0;
  // If is_huge(), the digits of the true magnitude of `point`.
  std::string huge_point;
};

// Writes 0.`digits` × 10^`point` as Digits::ToValue does. That takes 35 bytes at most, or 24 more
// than the digits.
absl::string_view FormatNumber(bool negative, absl::string_view digits, int64_t point, char* begin);

}  // namespace sluice
