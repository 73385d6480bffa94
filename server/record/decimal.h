#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <optional>

#include "absl/strings/string_view.h"
#include "record/arena.h"
#include "record/digits.h"
#include "record/value.h"

namespace sluice {

// An int64 holds any number of this many digits.
inline constexpr int kMaxSmallDigits = 18;

inline constexpr auto kPowersOfTen = [] {
  std::array<int64_t, kMaxSmallDigits + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

// `number` in binary form, if it is or fits that. Otherwise itself.
inline Value ToBinary(Value number) {
  const absl::string_view text = number.text();
  if (number.is_binary() || text.size() > kMaxSmallDigits + 5) return number;
  const bool negative = text.front() == '-';
  uint64_t coefficient = 0;
  int32_t exponent = 0;
  for (size_t at = negative ? 1 : 0; at < text.size(); ++at) {
    if (const auto digit = static_cast<uint8_t>(text[at] - '0'); digit <= 9) [[likely]] {
      if (coefficient >= uint64_t{kPowersOfTen[kMaxSmallDigits - 1]}) [[unlikely]]
        return number;
      coefficient = coefficient * 10 + digit;
    } else if (text[at] == '.') {
      exponent = -static_cast<int32_t>(text.size() - at - 1);
    } else {
      return number;
    }
  }
  return Value::Binary(static_cast<int64_t>(negative ? -coefficient : coefficient), exponent);
}

// Writes a binary number as computed numbers are written, in at most kMaxBinarySpelling bytes.
inline constexpr size_t kMaxBinarySpelling = 48;
absl::string_view SpellBinary(Value binary, char* out);

// `value`, with a binary number turned into text.
inline Value Spelled(Value value, Arena& arena) {
  return value.is_binary() ? Value::Number(SpellBinary(value, arena.Allocate(kMaxBinarySpelling)))
                           : value;
}

// A number for arithmetic: IEEE decimal128 (34 digits, half-even). While the digits fit an int64,
// as everyday ones do, they stay in one and the results are the same.
//
// A result that would be silently wrong has a fault() instead, which later operations keep.
class Decimal {
 public:
  // Zero.
  Decimal() = default;
  explicit Decimal(int64_t value) : coefficient_(value) {}

  // `number` may be binary.
  static Decimal Of(Value number) {
    number = ToBinary(number);
    return number.is_binary() ? Decimal(number.coefficient(), number.exponent())
                              : Wide(Digits::Parse(number.text()));
  }
  // `spelling` is a JSON number.
  static Decimal Parse(absl::string_view spelling) { return Of(Value::Number(spelling)); }
  // The same, always as a decimal128.
  static Decimal Wide(const Digits& number);

  friend Decimal operator+(Decimal a, Decimal b) {
    int64_t sum = 0;
    if (!Align(a, b) || __builtin_add_overflow(a.coefficient_, b.coefficient_, &sum))
      return AddWide(a, b);
    return {sum, a.exponent_};
  }
  friend Decimal operator-(const Decimal& a, const Decimal& b) { return a + b * Decimal(-1); }
  friend Decimal operator*(const Decimal& a, const Decimal& b) {
    Decimal product(0, a.exponent_ + b.exponent_);
    const bool fits =
        a.is_small() && b.is_small() && std::abs(product.exponent_) <= kMaxSmallExponent &&
        !__builtin_mul_overflow(a.coefficient_, b.coefficient_, &product.coefficient_);
    return fits ? product : MultiplyWide(a, b);
  }
  // An inexact quotient has 17 significant digits, or all of its whole part if that is longer.
  friend Decimal operator/(const Decimal& a, const Decimal& b);
  // Has the sign of `a`.
  friend Decimal operator%(const Decimal& a, const Decimal& b);

  // Why there is no result, to follow an expression: "divides by zero". Empty if there is one.
  absl::string_view fault() const;
  bool ok() const { return form_ <= Form::kWide; }

  // These require ok(). The first is binary if it can be.
  Value ToOperand(Arena& arena) const {
    return is_small() ? Value::Binary(coefficient_, exponent_) : SpellWide(arena);
  }
  Value ToValue(Arena& arena) const { return Spelled(ToOperand(arena), arena); }

 private:
  friend class WideDecimal;
  friend int CompareNumbers(Value a, Value b);

  enum class Form : uint8_t { kSmall, kWide, kOutOfRange, kLosesDigits, kDivisionByZero };

  // Far inside decimal128's range, so that small numbers never overflow it.
  static constexpr int32_t kMaxSmallExponent = 1000;

  Decimal(int64_t coefficient, int32_t exponent) : coefficient_(coefficient), exponent_(exponent) {}
  explicit Decimal(Form form) : form_(form) {}

  bool is_small() const { return form_ == Form::kSmall; }

  // Gives two small numbers one exponent, if their coefficients can take it.
  static bool Align(Decimal& a, Decimal& b) {
    if (!a.is_small() || !b.is_small()) return false;
    const int32_t exponent = std::min(a.exponent_, b.exponent_);
    int64_t x = 0;
    int64_t y = 0;
    if (std::max(a.exponent_, b.exponent_) - exponent > kMaxSmallDigits ||
        __builtin_mul_overflow(a.coefficient_, kPowersOfTen[a.exponent_ - exponent], &x) ||
        __builtin_mul_overflow(b.coefficient_, kPowersOfTen[b.exponent_ - exponent], &y)) {
      return false;
    }
    a = {x, exponent};
    b = {y, exponent};
    return true;
  }

  static Decimal AddWide(Decimal a, Decimal b);
  static Decimal MultiplyWide(Decimal a, Decimal b);
  static std::optional<Decimal> DivideSmall(const Decimal& a, const Decimal& b);
  Value SpellWide(Arena& arena) const;

  int64_t coefficient_ = 0;  // If kWide, this and `high_` are the decimal128's bits.
  uint64_t high_ = 0;
  int32_t exponent_ = 0;
  Form form_ = Form::kSmall;
};

// Compares two numbers exactly, at any length: negative, zero or positive. They may be binary.
int CompareNumbers(Value a, Value b);
inline int CompareNumbers(absl::string_view a, absl::string_view b) {
  return CompareNumbers(Value::Number(a), Value::Number(b));
}

// It and the result may be binary, and it loses no digit.
Value NegateNumber(Value number, Arena& arena);

// `number` with `places` digits after the point. Both it and the result may be binary.
Value RoundNumber(Value number, int64_t places, Rounding rounding, Arena& arena);

// The value of a JSON number, if it is whole and has at most 18 digits.
std::optional<int64_t> ToInteger(absl::string_view spelling);

}  // namespace sluice
