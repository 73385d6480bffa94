#include "record/numbers/sum.h"

#include <algorithm>
#include <utility>

#include "absl/numeric/int128.h"
#include "absl/strings/str_format.h"

namespace sluice {
namespace {

constexpr int64_t kMaxPoint = 6145;
constexpr int64_t kMinPoint = -6142;

std::string SpellDigits(const Digits& number) {
  Arena arena;
  return std::string(number.ToValue(arena).text());
}

Digits Add(Digits a, Digits b) {
  if (a.is_zero() || b.is_zero()) return a.is_zero() ? b : a;
  // With one point, and room for a carry, the digits compare as the magnitudes do.
  const int64_t point = std::max(a.point, b.point) + 1;
  a.digits.insert(0, point - a.point, '0');
  b.digits.insert(0, point - b.point, '0');
  const size_t size = std::max(a.digits.size(), b.digits.size());
  a.digits.resize(size, '0');
  b.digits.resize(size, '0');
  if (a.digits < b.digits) std::swap(a, b);
  int carry = 0;
  for (size_t i = size; i-- > 0;) {
    const int digit =
        a.digits[i] - '0' + (a.negative == b.negative ? 1 : -1) * (b.digits[i] - '0') + carry;
    carry = digit < 0 ? -1 : digit / 10;
    a.digits[i] = static_cast<char>('0' + digit - 10 * carry);
  }
  return Digits::Parse(absl::StrFormat("%s0.%se%d", a.negative ? "-" : "", a.digits, point));
}

}  // namespace

bool Sum::TryAddScaled(Int128 term, int32_t exponent) {
  const int32_t shift = std::abs(exponent - exponent_);
  if (shift > kMaxSmallDigits) return false;
  Int128 sum = coefficient();
  Int128& coarser = exponent > exponent_ ? term : sum;
  // The usual term is short, and can't overflow.
  if (coarser == static_cast<int64_t>(coarser)) {
    coarser = static_cast<Int128>(static_cast<int64_t>(coarser)) * kPowersOfTen[shift];
  } else if (__builtin_mul_overflow(coarser, kPowersOfTen[shift], &coarser)) {
    return false;
  }
  if (__builtin_add_overflow(sum, term, &sum)) return false;
  StoreAt(reinterpret_cast<char*>(words_.data()), sum);
  exponent_ = std::min(exponent, exponent_);
  return true;
}

std::string Sum::Spelling() const {
  return absl::StrFormat("%de%d", absl::int128(coefficient()), exponent_);
}

std::string Sum::AddRests(absl::string_view a, absl::string_view b) {
  if (a == kOutOfRange || b == kOutOfRange) return std::string(kOutOfRange);
  return SpellDigits(Add(Digits::Parse(a), Digits::Parse(b)));
}

std::string Sum::AddToRest(absl::string_view rest, Value number) {
  Arena arena;
  Digits term = Digits::Parse(Spelled(number, arena).text());
  if (!term.is_zero() && (term.point > kMaxPoint || term.point < kMinPoint))
    return std::string(kOutOfRange);
  // No total has a digit this far down, and a term of any length must not slow the later ones.
  term.Round(-2 * kMinPoint, Rounding::kHalfAwayFromZero);
  return AddRests(rest, SpellDigits(term));
}

std::string Sum::AddToRest(absl::string_view rest, const Sum& other) {
  return AddRests(rest, other.Spelling());
}

bool Sum::IsExactTotal(absl::string_view spelling) {
  // No data set has enough terms to carry further.
  constexpr int64_t kCarries = 20;
  const Digits total = Digits::Parse(spelling);
  return spelling == kOutOfRange || total.is_zero() ||
         (total.point <= kMaxPoint + kCarries &&
          total.point - static_cast<int64_t>(total.digits.size()) >= 2 * kMinPoint);
}

Decimal Sum::Total(absl::string_view rest) const {
  if (const auto small = static_cast<int64_t>(coefficient());
      rest.empty() && small == coefficient())
    return Decimal::Of(Value::Binary(small, exponent_));
  return Decimal::Parse(AddToRest(rest, *this));
}

}  // namespace sluice
