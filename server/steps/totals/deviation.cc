// `stddev`, from the exact sums of the inputs and of their squares. It is rounded only once, so it
// depends neither on the order of the inputs nor on how far they lie from zero.

#include <boost/multiprecision/cpp_int.hpp>
#include <cmath>
#include <limits>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "steps/totals/group_sum.h"

namespace sluice {
namespace {

using BigInteger = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                                 boost::multiprecision::et_off>;

constexpr int kDeviationDigits = 17;
// An input counts with this many digits, so that squaring one takes no long time.
constexpr int64_t kMostInputDigits = 100;
// With its point further out, an input's square would be past the range of a sum.
constexpr int64_t kFurthestPoint = 3000;

// `whole` × 10^`exponent`, without a sign.
struct BigDecimal {
  explicit BigDecimal(const Digits& number)
      : whole(number.is_zero() ? "0" : number.digits),
        exponent(number.is_zero() ? 0 : number.point - std::ssize(number.digits)) {}

  BigInteger whole;
  int64_t exponent;
};

BigInteger TenToThe(int64_t power) { return pow(BigInteger(10), static_cast<unsigned>(power)); }

// The variance is (n × squares − sum²) / (n × (n − 1)).
Value ExactDeviation(uint64_t count, const Digits& sum_digits, const Digits& square_digits,
                     Arena& arena) {
  const BigDecimal sum(sum_digits);
  const BigDecimal squares(square_digits);
  const int64_t exponent = std::min(squares.exponent, 2 * sum.exponent) & ~int64_t{1};
  BigInteger dividend = squares.whole * count * TenToThe(squares.exponent - exponent) -
                        sum.whole * sum.whole * TenToThe(2 * sum.exponent - exponent);
  if (dividend <= 0) return CountAsValue(0);
  // The divisor has at most 40 digits, so the root then has more than it needs. They are cut off,
  // which leaves the digit that decides the rounding as it is.
  constexpr int64_t kShift = 20 + kDeviationDigits + 2;
  dividend *= TenToThe(2 * kShift);
  const BigInteger root = sqrt(dividend / (BigInteger(count) * (count - 1)));
  Digits deviation = Digits::Parse(absl::StrCat(root.str(), "e", exponent / 2 - kShift));
  deviation.Round(kDeviationDigits - deviation.point, Rounding::kHalfAwayFromZero);
  return deviation.ToValue(arena);
}

// The same for everyday sums. Nothing where the error of a long double might reach a digit.
std::optional<Value> QuickDeviation(uint64_t count, const Sum& sum, const Sum& squares) {
  static_assert(std::numeric_limits<long double>::digits >= 64);
  Sum::Int128 minuend = 0;
  Sum::Int128 subtrahend = 0;
  if (squares.exponent() != 2 * sum.exponent() ||
      __builtin_mul_overflow(squares.coefficient(), count, &minuend) ||
      __builtin_mul_overflow(sum.coefficient(), sum.coefficient(), &subtrahend))
    return std::nullopt;
  if (minuend <= subtrahend) return CountAsValue(0);
  const auto n = static_cast<long double>(count);
  const long double root =
      std::sqrt(static_cast<long double>(minuend - subtrahend) / (n * (n - 1)));
  constexpr auto kLeast = static_cast<long double>(kPowersOfTen[kDeviationDigits - 1]);
  for (int shift = kMaxSmallDigits; shift >= 0; --shift) {
    const long double scaled = root * static_cast<long double>(kPowersOfTen[shift]);
    if (scaled >= 10 * kLeast) continue;
    // The five roundings above can move `scaled` by 0.02 at most.
    const long double nearest = std::rint(scaled);
    if (scaled < kLeast + 1 || std::abs(scaled - nearest) > 0.47L) break;
    return Value::Binary(std::llrint(nearest), sum.exponent() - shift);
  }
  return std::nullopt;
}

class Deviation : public Reversible {
 public:
  explicit Deviation(const Share& share)
      : call_(share.call),
        count_offset_(share.TakeState<uint64_t>()),
        sum_(share),
        squares_(share) {}

  bool Admits(Group /*group*/, const Value* inputs, Evaluator& evaluator) const override {
    if (inputs->is_nullish() || inputs->is_binary() ||
        std::abs(Digits::Parse(inputs->text()).point) <= kFurthestPoint)
      return true;
    FailOutOfRange(evaluator);
    return false;
  }

  void Add(Group group, const Value* inputs, Output& out) const override {
    Change(group, *inputs, 1, out.arena());
  }
  void Remove(Group group, const Value* inputs, Output& out) const override {
    Change(group, *inputs, -1, out.arena());
  }

  void Merge(Group into, Group other) const override {
    CountOf(into) += CountOf(other);
    sum_.Merge(into, other);
    squares_.Merge(into, other);
  }

  Value Result(Group group, Evaluator& evaluator) const override {
    const uint64_t count = CountOf(group);
    if (count < 2) return Value::Null();
    if (sum_.rest(group).empty() && squares_.rest(group).empty()) {
      if (const auto quick = QuickDeviation(count, sum_.fixed(group), squares_.fixed(group)))
        return *quick;
    }
    Arena& arena = evaluator.arena();
    const Value sum = sum_.Exact(group, arena);
    const Value squares = squares_.Exact(group, arena);
    if (sum.text() == Sum::kOutOfRange || squares.text() == Sum::kOutOfRange)
      return FailOutOfRange(evaluator);
    return ExactDeviation(count, Digits::Parse(sum.text()), Digits::Parse(squares.text()), arena);
  }

  // The count and the two sums.
  size_t partial_size() const override { return 3; }

  void WritePartial(Group group, const Locator& /*locator*/, Evaluator& evaluator,
                    ValueList& partial) const override {
    partial.insert(partial.end(),
                   {CountAsValue(CountOf(group)), sum_.Exact(group, evaluator.arena()),
                    squares_.Exact(group, evaluator.arena())});
  }

  bool IsPartial(const Value* partial) const override {
    return ToCount(partial[0]) && GroupSum::IsExact(partial[1]) && GroupSum::IsExact(partial[2]);
  }

  void AddPartial(Group group, const Value* partial, Output& /*out*/) const override {
    CountOf(group) += ToCount(partial[0]).value_or(0);
    sum_.AddExact(group, partial[1]);
    squares_.AddExact(group, partial[2]);
  }

 private:
  uint64_t& CountOf(Group group) const { return group.state<uint64_t>(count_offset_); }

  Value FailOutOfRange(Evaluator& evaluator) const {
    return evaluator.Fail(absl::StrCat(
        Code(call_.code), " is out of range: it takes magnitudes from 1e-3000 up to 1e3000"));
  }

  void Change(Group group, Value input, int sign, Arena& arena) const {
    if (input.is_nullish()) return;
    CountOf(group) += sign;
    if (!input.is_binary()) return ChangeByLong(group, Digits::Parse(input.text()), sign, arena);
    const Sum::Int128 term = Sum::Int128{input.coefficient()} * sign;
    sum_.Add(group, Sum(term, input.exponent()));
    squares_.Add(group, Sum(term * input.coefficient(), 2 * input.exponent()));
  }

  [[gnu::noinline]] void ChangeByLong(Group group, Digits input, int sign, Arena& arena) const {
    if (input.is_zero()) return;
    if (std::abs(input.point) > kFurthestPoint)
      return squares_.AddExact(group, Value::Number(Sum::kOutOfRange));
    input.Round(kMostInputDigits - input.point, Rounding::kHalfAwayFromZero);
    input.negative = input.negative != (sign < 0);
    sum_.Add(group, input.ToValue(arena));
    const BigDecimal root(input);
    const BigInteger square = root.whole * root.whole * sign;
    squares_.Add(group, Value::Number(absl::StrCat(square.str(), "e", 2 * root.exponent)));
  }

  const TotalCall& call_;
  const size_t count_offset_;
  const GroupSum sum_;
  const GroupSum squares_;
};

}  // namespace

std::vector<Total> DeviationTotals() {
  using enum Total::Takes;
  return {
      {"stddev(x)", Make<Deviation>, kNumbers, Gives::kNumber},
  };
}

}  // namespace sluice
