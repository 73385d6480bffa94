#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <optional>

#include "absl/strings/string_view.h"
#include "record/arena.h"
#include "record/numbers/digits.h"
#include "record/numbers/short_digits.h"
#include "record/value.h"

namespace sluice {

// An int64 holds any number of this many digits.
inline constexpr int kMaxSmallDigits = 18;

inline constexpr auto kPowersOfTen = [] {
  std::array<int64_t, kMaxSmallDigits + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

// ToBinary() for any spelling.
Value LongToBinary(Value number);

// `number` in binary form, if it is or fits that. Otherwise itself.
[[gnu::always_inline]] inline Value ToBinary(Value number) {
  if (number.is_binary()) return number;
  const bool negative = number.text().front() == '-';
  absl::string_view magnitude = number.text();
  magnitude.remove_prefix(negative ? 1 : 0);
  const std::optional<ShortDigits> digits = ShortDigits::Of(magnitude);
  if (!digits) return LongToBinary(number);
  const int64_t coefficient = digits->ToInteger();
  return Value::Binary(negative ? -coefficient : coefficient, digits->point - digits->count);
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
  Decimal() : Decimal(0, 0) {}
  explicit Decimal(int64_t value) : Decimal(value, 0) {}

  // `number` may be binary.
  [[gnu::always_inline]] static Decimal Of(Value number) {
    number = ToBinary(number);
    return number.is_binary() ? Decimal(number.coefficient(), number.exponent())
                              : ParseWide(number.text());
  }
  // `spelling` is a JSON number.
  static Decimal Parse(absl::string_view spelling) { return Of(Value::Number(spelling)); }
  // The same, always as a decimal128.
  static Decimal Wide(const Digits& number);

  friend Decimal operator+(Decimal a, Decimal b) {
    int64_t sum = 0;
    if (!Align(a, b) || __builtin_add_overflow(a.coefficient(), b.coefficient(), &sum))
      return AddWide(a, b);
    return {sum, a.exponent()};
  }
  friend Decimal operator-(Decimal a, Decimal b) {
    int64_t difference = 0;
    if (!Align(a, b) || __builtin_sub_overflow(a.coefficient(), b.coefficient(), &difference))
      return AddWide(a, b * Decimal(-1));
    return {difference, a.exponent()};
  }
  friend Decimal operator*(Decimal a, Decimal b) {
    int64_t product = 0;
    const bool fits = a.is_small() && b.is_small() &&
                      std::abs(a.exponent() + b.exponent()) <= kMaxSmallExponent &&
                      !__builtin_mul_overflow(a.coefficient(), b.coefficient(), &product);
    return fits ? Decimal(product, a.exponent() + b.exponent()) : MultiplyWide(a, b);
  }
  // An inexact quotient has 17 significant digits, or all of its whole part if that is longer.
  friend Decimal operator/(Decimal a, Decimal b);
  // Has the sign of `a`.
  friend Decimal operator%(Decimal a, Decimal b);

  // Why there is no result, to follow an expression: "divides by zero". Empty if there is one.
  absl::string_view fault() const;
  bool ok() const { return form() < Form::kOutOfRange || form() > Form::kDivisionByZero; }

  // These require ok(). The first is binary if it can be.
  Value ToOperand(Arena& arena) const {
    return is_small() ? Value::Binary(coefficient(), exponent()) : SpellWide(*this, arena);
  }
  Value ToValue(Arena& arena) const { return Spelled(ToOperand(arena), arena); }

 private:
  friend class WideDecimal;
  friend int CompareNumbers(Value a, Value b);

  // The top bits. As those of a decimal128, each would mean "not a number", which no wide one is.
  enum class Form : uint32_t { kSmall = 0x7C000000, kOutOfRange, kLosesDigits, kDivisionByZero };

  // Far inside decimal128's range, so that small numbers never overflow it.
  static constexpr int32_t kMaxSmallExponent = 1000;

  Decimal(int64_t coefficient, int32_t exponent, Form form = Form::kSmall)
      : low_(coefficient),
        high_(uint64_t{static_cast<uint32_t>(form)} << 32 | static_cast<uint32_t>(exponent)) {}
  explicit Decimal(Form form) : Decimal(0, 0, form) {}

  Form form() const { return static_cast<Form>(high_ >> 32); }
  bool is_small() const { return form() == Form::kSmall; }
  // Of a small one.
  int64_t coefficient() const { return static_cast<int64_t>(low_); }
  int32_t exponent() const { return static_cast<int32_t>(high_); }

  // Gives two small numbers one exponent, if their coefficients can take it.
  [[gnu::always_inline]] static bool Align(Decimal& a, Decimal& b) {
    if (!a.is_small() || !b.is_small()) return false;
    const int32_t exponent = std::min(a.exponent(), b.exponent());
    int64_t x = 0;
    int64_t y = 0;
    if (std::max(a.exponent(), b.exponent()) - exponent > kMaxSmallDigits ||
        __builtin_mul_overflow(a.coefficient(), kPowersOfTen[a.exponent() - exponent], &x) ||
        __builtin_mul_overflow(b.coefficient(), kPowersOfTen[b.exponent() - exponent], &y)) {
      return false;
    }
    a = {x, exponent};
    b = {y, exponent};
    return true;
  }

  static Decimal ParseWide(absl::string_view spelling);
  static Decimal AddWide(Decimal a, Decimal b);
  static Decimal MultiplyWide(Decimal a, Decimal b);
  static std::optional<Decimal> DivideSmall(Decimal a, Decimal b);
  static Value SpellWide(Decimal number, Arena& arena);

  // A decimal128, or else a coefficient, an exponent and a Form. Two words pass in registers.
  uint64_t low_;
  uint64_t high_;
};

// CompareNumbers() for any two.
int CompareLongNumbers(Value a, Value b);

// Compares two numbers exactly, at any length: negative, zero or positive. They may be binary.
[[gnu::always_inline]] inline int CompareNumbers(Value a, Value b) {
  a = ToBinary(a);
  b = ToBinary(b);
  Decimal x(a.coefficient(), a.exponent());
  Decimal y(b.coefficient(), b.exponent());
  if (!a.is_binary() || !b.is_binary() || !Decimal::Align(x, y)) [[unlikely]]
    return CompareLongNumbers(a, b);
  return static_cast<int>(x.coefficient() > y.coefficient()) -
         static_cast<int>(x.coefficient() < y.coefficient());
}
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
