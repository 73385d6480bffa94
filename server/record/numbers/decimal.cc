#include "record/numbers/decimal.h"

// The library's headers rely on this order, and on wchar_t's limits.
// clang-format off
#include <cwchar>
#include <bid_conf.h>
#include <bid_functions.h>
// clang-format on

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdlib>
#include <string>

#include "absl/strings/str_cat.h"
#include "record/json/json_text.h"
#include "record/key.h"

namespace sluice {
namespace {

constexpr int64_t kPrecision = 34;
constexpr int64_t kQuotientDigits = 17;

__extension__ using Uint128 = unsigned __int128;

uint64_t Magnitude(int64_t number) { return number < 0 ? -static_cast<uint64_t>(number) : number; }

int CountDigits(uint64_t number) {
  // A bit is worth a little over 0.3 digits.
  const int guess = static_cast<int>(std::bit_width(number)) * 1233 >> 12;
  return guess +
         (guess <= kMaxSmallDigits && number >= static_cast<uint64_t>(kPowersOfTen[guess]) ? 1 : 0);
}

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
    if (!number.is_small()) return {{number.low_, number.high_}};
    _IDEC_flags flags = 0;
    return bid128_scalbn(bid128_from_int64(number.coefficient()), number.exponent(),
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
    Decimal number;
    number.low_ = bits.w[0];
    number.high_ = bits.w[1];
    return number;
  }
};

Decimal Decimal::Wide(const Digits& number) { return WideDecimal::From(number); }

Decimal Decimal::ParseWide(absl::string_view spelling) { return Wide(Digits::Parse(spelling)); }

Decimal Decimal::AddWide(Decimal a, Decimal b) { return WideDecimal::Apply(bid128_add, a, b); }

Decimal Decimal::MultiplyWide(Decimal a, Decimal b) { return WideDecimal::Apply(bid128_mul, a, b); }

[[gnu::always_inline]] inline std::optional<Decimal> Decimal::DivideSmall(Decimal a, Decimal b) {
  const uint64_t dividend = Magnitude(a.coefficient());
  const uint64_t divisor = Magnitude(b.coefficient());
  if (!a.is_small() || !b.is_small() || divisor == 0) return std::nullopt;
  if (dividend == 0) return Decimal();
  // The quotient then has 18 or 19 digits.
  const int shift = kMaxSmallDigits + CountDigits(divisor) - CountDigits(dividend);
  if (shift < 0 || shift > 2 * kMaxSmallDigits) return std::nullopt;
  const Uint128 scaled =
      Uint128{dividend} * kPowersOfTen[shift / 2] * kPowersOfTen[shift - shift / 2];
  auto quotient = static_cast<uint64_t>(scaled / divisor);
  int32_t exponent = a.exponent() - b.exponent() - shift;
  if (Uint128{quotient} * divisor != scaled) {
    // One that ends further on keeps its digits, and so does a long whole part.
    uint64_t odd_part = divisor >> std::countr_zero(divisor);
    while (odd_part % 5 == 0) odd_part /= 5;
    if (dividend % odd_part == 0) return std::nullopt;
    if (quotient >= kPowersOfTen[kMaxSmallDigits]) {
      quotient /= 10;
      ++exponent;
    }
    quotient = (quotient + 5) / 10;
    if (++exponent > 0) return std::nullopt;
  }
  for (; quotient % 10000 == 0; exponent += 4) quotient /= 10000;
  for (; quotient % 10 == 0; ++exponent) quotient /= 10;
  if (quotient > INT64_MAX || std::abs(exponent) > kMaxSmallExponent) return std::nullopt;
  const bool is_negative = (a.coefficient() < 0) != (b.coefficient() < 0);
  return Decimal(static_cast<int64_t>(is_negative ? -quotient : quotient), exponent);
}

Decimal operator/(Decimal a, Decimal b) {
  const std::optional<Decimal> small = Decimal::DivideSmall(a, b);
  return small ? *small : WideDecimal::Divide(a, b);
}

Decimal operator%(Decimal a, Decimal b) {
  Decimal x = a;
  Decimal y = b;
  if (Decimal::Align(x, y) && y.coefficient() > 0) {
    return {x.coefficient() % y.coefficient(), x.exponent()};
  }
  return WideDecimal::Apply(WideDecimal::Remainder, a, b);
}

absl::string_view Decimal::fault() const {
  switch (form()) {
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

Value Decimal::SpellWide(Decimal number, Arena& arena) {
  return WideDecimal::ToDigits(WideDecimal::Bits(number)).ToValue(arena);
}

absl::string_view SpellBinary(Value binary, char* out) {
  uint64_t magnitude = Magnitude(binary.coefficient());
  if (magnitude < 100'000'000 && binary.exponent() <= 0 && binary.exponent() >= -6 &&
      magnitude != 0) {
    *out = '-';
    const size_t sign = binary.coefficient() < 0 ? 1 : 0;
    return {out, sign + ShortDigits::Write(magnitude, -binary.exponent(), out + sign)};
  }
  int32_t exponent = magnitude == 0 ? 0 : binary.exponent();
  for (; exponent < 0 && magnitude % 10 == 0; ++exponent) magnitude /= 10;
  const bool is_negative = binary.coefficient() < 0;
  const int count = CountDigits(magnitude);
  if (exponent > 0 || (exponent < 0 && -exponent >= count)) {
    std::array<char, 20> digits{};
    const char* end = std::to_chars(digits.begin(), digits.end(), magnitude).ptr;
    while (end[-1] == '0') --end;
    return FormatNumber(is_negative, {digits.data(), static_cast<size_t>(end - digits.data())},
                        count + exponent, out);
  }
  // The usual form, written from its end.
  const size_t size = (is_negative ? 1 : 0) + std::max(count, 1) + (exponent < 0 ? 1 : 0);
  char* at = out + size;
  *out = '-';
  if (exponent < 0) {
    for (; exponent < 0; ++exponent, magnitude /= 10)
      *--at = static_cast<char>('0' + magnitude % 10);
    *--at = '.';
  }
  std::to_chars(out + (is_negative ? 1 : 0), at, magnitude);
  return {out, size};
}

Value LongToBinary(Value number) {
  const absl::string_view text = number.text();
  if (text.size() > kMaxSmallDigits + 5) return number;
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

int CompareLongNumbers(Value a, Value b) { return KeyOf(a).compare(KeyOf(b)); }

Value NegateNumber(Value number, Arena& arena) {
  number = ToBinary(number);
  if (number.is_binary() && number.coefficient() != INT64_MIN)
    return Value::Binary(-number.coefficient(), number.exponent());
  Digits digits = Digits::Parse(Spelled(number, arena).text());
  digits.negative = !digits.negative;
  return digits.ToValue(arena);
}

Value RoundNumber(Value number, int64_t places, Rounding rounding, Arena& arena) {
  number = ToBinary(number);
  const int64_t dropped = number.is_binary() ? -places - number.exponent() : INT64_MAX;
  if (dropped <= 0) return number;
  if (dropped > kMaxSmallDigits) {
    Digits digits = Digits::Parse(Spelled(number, arena).text());
    digits.Round(places, rounding);
    return digits.ToValue(arena);
  }
  const int64_t unit = kPowersOfTen[dropped];
  const int64_t remainder = number.coefficient() % unit;
  // Without a branch, since which way it goes is chance.
  const auto count = [](bool holds) { return static_cast<int64_t>(holds); };
  int64_t step = rounding == Rounding::kFloor ? -count(remainder < 0) : count(remainder > 0);
  if (rounding == Rounding::kHalfAwayFromZero)
    step = count(2 * remainder >= unit) - count(2 * remainder <= -unit);
  return Value::Binary(number.coefficient() / unit + step, static_cast<int32_t>(-places));
}

std::optional<int64_t> ToInteger(absl::string_view spelling) {
  if (spelling.empty()) return 0;
  if (const Value binary = ToBinary(Value::Number(spelling));
      binary.is_binary() && binary.exponent() == 0)
    return binary.coefficient();
  const Digits number = Digits::Parse(spelling);
  if (!number.is_integer() || number.point > kMaxSmallDigits) return std::nullopt;
  int64_t value = 0;
  std::from_chars(number.digits.data(), number.digits.data() + number.digits.size(), value);
  value *= kPowersOfTen[number.point - number.digits.size()];
  return number.negative ? -value : value;
}

}  // namespace sluice
