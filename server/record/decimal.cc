#include "record/decimal.h"

// The library's headers rely on this order, and on wchar_t's limits.
// clang-format off
#include <cwchar>
#include <bid_conf.h>
#include <bid_functions.h>
// clang-format on

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <string>

#include "absl/strings/str_cat.h"
#include "record/json_text.h"
#include "record/key.h"

namespace sluice {
namespace {

constexpr int64_t kPrecision = 34;
constexpr int64_t kQuotientDigits = 17;
constexpr int kMaxSmallDigits = 18;
// Far inside decimal128's range, so that small numbers never overflow it.
constexpr int32_t kMaxSmallExponent = 1000;

constexpr auto kPowersOfTen = [] {
  std::array<int64_t, kMaxSmallDigits + 1> powers{1};
  for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * 10;
  return powers;
}();

}  // namespace

// The slow path, through the decimal library, which reports trouble only in its flags.
class WideDecimal {
 public:
  using Form = Decimal::Form;
  using Operation = BID_UINT128 (*)(BID_UINT128, BID_UINT128, _IDEC_round, _IDEC_flags*);

  static Decimal From(const Digits& number) {
    constexpr int64_t kMaxPoint = 6145;
    constexpr int64_t kMinPoint = -6142;
    if (number.is_zero()) return {};
    if (number.point > kMaxPoint || number.point < kMinPoint) return Decimal(Form::kOutOfRange);
    // Rounding looks at one digit past the precision, and at whether any follow that.
    std::string digits = number.digits.substr(0, kPrecision + 1);
    if (digits.size() < number.digits.size()) digits += '1';
    std::string text = absl::StrCat(number.negative ? "-" : "", digits, "E",
                                    number.point - static_cast<int64_t>(digits.size()));
    _IDEC_flags flags = 0;
    const BID_UINT128 bits = bid128_from_string(text.data(), BID_ROUNDING_TO_NEAREST, &flags);
    if (digits.size() > kPrecision) flags |= BID_INEXACT_EXCEPTION;
    return Checked(bits, flags);
  }

  static Digits ToDigits(BID_UINT128 bits) {
    std::array<char, 64> text{};
    _IDEC_flags flags = 0;
    bid128_to_string(text.data(), bits, &flags);
    return Digits::Parse(text.data());
  }

  static BID_UINT128 Bits(const Decimal& number) {
    if (number.form_ == Form::kWide) {
      return {{static_cast<BID_UINT64>(number.coefficient_), number.high_}};
    }
    _IDEC_flags flags = 0;
    return bid128_scalbn(bid128_from_int64(number.coefficient_), number.exponent_,
                         BID_ROUNDING_TO_NEAREST, &flags);
  }

  static Decimal Apply(Operation operation, const Decimal& a, const Decimal& b) {
    if (!a.ok() || !b.ok()) return a.ok() ? b : a;
    _IDEC_flags flags = 0;
    const BID_UINT128 bits = operation(Bits(a), Bits(b), BID_ROUNDING_TO_NEAREST, &flags);
    return Checked(bits, flags);
  }

  static Decimal Divide(const Decimal& a, const Decimal& b) {
    if (!a.ok() || !b.ok()) return a.ok() ? b : a;
    // Truncating first avoids rounding twice. An inexact quotient lies beyond its truncation, so
    // what looks like a tie rounds up.
    _IDEC_flags flags = 0;
    const BID_UINT128 bits = bid128_div(Bits(a), Bits(b), BID_ROUNDING_TO_ZERO, &flags);
    if (flags != BID_INEXACT_EXCEPTION) return Checked(bits, flags);
    Digits quotient = ToDigits(bits);
    if (quotient.point >= kPrecision) return Apply(bid128_div, a, b);
    quotient.Round(std::max<int64_t>(kQuotientDigits - quotient.point, 0),
                   Rounding::kHalfAwayFromZero);
    return From(quotient);
  }

  static BID_UINT128 Remainder(BID_UINT128 a, BID_UINT128 b, _IDEC_round /*mode*/,
                               _IDEC_flags* flags) {
    return bid128_fmod(a, b, flags);
  }

 private:
  static Decimal Checked(BID_UINT128 bits, _IDEC_flags flags) {
    if ((flags & (BID_ZERO_DIVIDE_EXCEPTION | BID_INVALID_EXCEPTION)) != 0) {
      return Decimal(Form::kDivisionByZero);
    }
    if ((flags & (BID_OVERFLOW_EXCEPTION | BID_UNDERFLOW_EXCEPTION)) != 0) {
      return Decimal(Form::kOutOfRange);
    }
    if ((flags & BID_INEXACT_EXCEPTION) != 0 && ToDigits(bits).point > kPrecision) {
      return Decimal(Form::kLosesDigits);
    }
    Decimal number(Form::kWide);
    number.coefficient_ = static_cast<int64_t>(bits.w[0]);
    number.high_ = bits.w[1];
    return number;
  }
};

std::optional<Decimal> Decimal::ParseSmall(absl::string_view spelling) {
  if (spelling.size() > kMaxSmallDigits) return std::nullopt;
  const bool negative = spelling.front() == '-';
  Decimal number;
  for (size_t at = negative ? 1 : 0; at < spelling.size(); ++at) {
    if (IsDigit(spelling[at])) {
      number.coefficient_ = number.coefficient_ * 10 + (spelling[at] - '0');
    } else if (spelling[at] == '.') {
      number.exponent_ = -static_cast<int32_t>(spelling.size() - at - 1);
    } else {
      return std::nullopt;
    }
  }
  if (negative) number.coefficient_ = -number.coefficient_;
  return number;
}

Decimal Decimal::Parse(absl::string_view spelling) {
  const std::optional<Decimal> small = ParseSmall(spelling);
  return small ? *small : WideDecimal::From(Digits::Parse(spelling));
}

bool Decimal::Align(Decimal& a, Decimal& b) {
  if (a.form_ != Form::kSmall || b.form_ != Form::kSmall) return false;
  Decimal& coarser = a.exponent_ > b.exponent_ ? a : b;
  const int32_t shift = std::abs(a.exponent_ - b.exponent_);
  int64_t scaled = 0;
  if (shift > kMaxSmallDigits ||
      __builtin_mul_overflow(coarser.coefficient_, kPowersOfTen[shift], &scaled)) {
    return false;
  }
  coarser = Decimal(scaled, coarser.exponent_ - shift);
  return true;
}

Decimal operator+(const Decimal& a, const Decimal& b) {
  Decimal x = a;
  Decimal y = b;
  if (Decimal::Align(x, y) &&
      !__builtin_add_overflow(x.coefficient_, y.coefficient_, &x.coefficient_)) {
    return x;
  }
  return WideDecimal::Apply(bid128_add, a, b);
}

Decimal operator-(const Decimal& a, const Decimal& b) { return a + b * Decimal(-1); }

Decimal operator*(const Decimal& a, const Decimal& b) {
  Decimal product(0, a.exponent_ + b.exponent_);
  if (a.form_ == Decimal::Form::kSmall && b.form_ == Decimal::Form::kSmall &&
      std::abs(product.exponent_) <= kMaxSmallExponent &&
      !__builtin_mul_overflow(a.coefficient_, b.coefficient_, &product.coefficient_)) {
    return product;
  }
  return WideDecimal::Apply(bid128_mul, a, b);
}

Decimal operator/(const Decimal& a, const Decimal& b) { return WideDecimal::Divide(a, b); }

Decimal operator%(const Decimal& a, const Decimal& b) {
  Decimal x = a;
  Decimal y = b;
  if (Decimal::Align(x, y) && y.coefficient_ > 0) {
    return {x.coefficient_ % y.coefficient_, x.exponent_};
  }
  return WideDecimal::Apply(WideDecimal::Remainder, a, b);
}

absl::string_view Decimal::fault() const {
  switch (form_) {
    case Form::kOutOfRange:
      return "is out of range: arithmetic overflows past 1e6144 and underflows below 1e-6143";
    case Form::kLosesDigits:
      return "would lose a digit before the point: arithmetic keeps 34 digits";
    case Form::kDivisionByZero:
      return "is a division by zero";
    default:
      return "";
  }
}

Value Decimal::ToValue(Arena& arena) const {
  if (form_ == Form::kWide) return WideDecimal::ToDigits(WideDecimal::Bits(*this)).ToValue(arena);
  std::array<char, 24> text{};
  const char* end = std::to_chars(text.begin(), text.end(), coefficient_).ptr;
  const char* begin = text.data() + (coefficient_ < 0 ? 1 : 0);
  const int64_t point = end - begin + exponent_;
  while (end > begin && end[-1] == '0') --end;
  return FormatNumber(coefficient_ < 0, {begin, static_cast<size_t>(end - begin)}, point, arena);
}

int CompareNumbers(absl::string_view a, absl::string_view b) {
  std::optional<Decimal> x = Decimal::ParseSmall(a);
  std::optional<Decimal> y = Decimal::ParseSmall(b);
  if (x && y && Decimal::Align(*x, *y)) {
    return x->coefficient_ == y->coefficient_ ? 0 : (x->coefficient_ < y->coefficient_ ? -1 : 1);
  }
  return KeyOf(Value::Number(a)).compare(KeyOf(Value::Number(b)));
}

std::optional<int64_t> ToInteger(absl::string_view spelling) {
  const Digits number = Digits::Parse(spelling);
  if (!number.is_integer() || number.point > kMaxSmallDigits) return std::nullopt;
  int64_t value = 0;
  std::from_chars(number.digits.data(), number.digits.data() + number.digits.size(), value);
  value *= kPowersOfTen[number.point - number.digits.size()];
  return number.negative ? -value : value;
}

}  // namespace sluice
