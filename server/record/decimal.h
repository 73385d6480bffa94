#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "record/arena.h"
#include "record/digits.h"
#include "record/value.h"

namespace sluice {

// A number for arithmetic: IEEE decimal128 (34 digits, half-even). While the digits fit an int64,
// as everyday ones do, they stay in one and the results are the same.
//
// A result that would be silently wrong has a fault() instead, which later operations keep.
class Decimal {
 public:
  // Zero.
  Decimal() = default;
  explicit Decimal(int64_t value) : coefficient_(value) {}

  // `spelling` is a JSON number.
  static Decimal Parse(absl::string_view spelling);

  friend Decimal operator+(const Decimal& a, const Decimal& b);
  friend Decimal operator-(const Decimal& a, const Decimal& b);
  friend Decimal operator*(const Decimal& a, const Decimal& b);
  // An inexact quotient has 17 significant digits, or all of its whole part if that is longer.
  friend Decimal operator/(const Decimal& a, const Decimal& b);
  // Has the sign of `a`.
  friend Decimal operator%(const Decimal& a, const Decimal& b);

  // Why there is no result, to follow an expression: "divides by zero". Empty if there is one.
  absl::string_view fault() const;
  bool ok() const { return form_ <= Form::kWide; }

  // Requires ok().
  Value ToValue(Arena& arena) const;

 private:
  friend class WideDecimal;
  friend int CompareNumbers(absl::string_view a, absl::string_view b);

  enum class Form : uint8_t { kSmall, kWide, kOutOfRange, kLosesDigits, kDivisionByZero };

  Decimal(int64_t coefficient, int32_t exponent) : coefficient_(coefficient), exponent_(exponent) {}
  explicit Decimal(Form form) : form_(form) {}

  static std::optional<Decimal> ParseSmall(absl::string_view spelling);
  // Gives two small numbers one exponent, if their coefficients can take it.
  static bool Align(Decimal& a, Decimal& b);

  int64_t coefficient_ = 0;  // If kWide, this and `high_` are the decimal128's bits.
  uint64_t high_ = 0;
  int32_t exponent_ = 0;
  Form form_ = Form::kSmall;
};

// Compares two JSON numbers exactly, at any length: negative, zero or positive.
int CompareNumbers(absl::string_view a, absl::string_view b);

// The value of a JSON number, if it is whole and has at most 18 digits.
std::optional<int64_t> ToInteger(absl::string_view spelling);

}  // namespace sluice
