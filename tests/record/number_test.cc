// Numbers in binary form against decimal128, and against their digits.

#include <gtest/gtest.h>

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>
#include <functional>
#include <string>
#include <vector>

#include "record/key.h"
#include "record/numbers/decimal.h"
#include "record/numbers/sum.h"
#include "tests/random.h"

namespace sluice {
namespace {

using BigInteger = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                                 boost::multiprecision::et_off>;

Decimal Wide(absl::string_view spelling) { return Decimal::Wide(Digits::Parse(spelling)); }

std::string TextOf(Value number) {
  Arena arena;
  return std::string(Spelled(number, arena).text());
}

std::string TextOf(const Decimal& number) {
  Arena arena;
  return std::string(number.ok() ? number.ToValue(arena).text() : number.fault());
}

std::string TextOf(const Digits& number) {
  Arena arena;
  return std::string(number.ToValue(arena).text());
}

// Random numbers have fewer places than this.
constexpr int kScale = 80;

BigInteger Scaled(absl::string_view spelling) {
  const Digits number = Digits::Parse(spelling);
  if (number.is_zero()) return 0;
  const std::string zeros(number.point + kScale - number.digits.size(), '0');
  return BigInteger((number.negative ? "-" : "") + number.digits + zeros);
}

// Any that arithmetic can give, with its spelling.
struct BinaryNumber {
  explicit BinaryNumber(Random& random) {
    auto coefficient = static_cast<int64_t>(random.Bits());
    coefficient >>= random.Below(64);
    if (random.OneIn(4)) coefficient -= coefficient % kPowersOfTen[random.Below(19)];
    if (random.OneIn(20)) coefficient = random.OneIn(2) ? INT64_MIN : INT64_MAX;
    const int exponent = random.OneIn(2) ? -static_cast<int>(random.Below(4))
                                         : static_cast<int>(random.Below(80)) - 40;
    value = Value::Binary(coefficient, exponent);
    spelling = absl::StrCat(coefficient, "e", exponent);
  }

  Value value;
  std::string spelling;
};

TEST(NumberTest, ChainsOfArithmeticAgreeWithDecimal128) {
  const std::vector<std::function<Decimal(Decimal, Decimal)>> operations = {
      std::plus(), std::minus(), std::multiplies(), std::divides(), std::modulus()};
  ForSeeds(4000, [&](Random& random) {
    const BinaryNumber first(random);
    std::string story = first.spelling;
    Decimal fast = Decimal::Of(first.value);
    Decimal plain = Wide(story);
    while (fast.ok() && !random.OneIn(6)) {
      const size_t operation = random.Below(operations.size());
      const std::string operand = random.Number();
      absl::StrAppend(&story, " ", std::string(1, "+-*/%"[operation]), " ", operand);
      fast = operations[operation](fast, Decimal::Parse(operand));
      plain = operations[operation](plain, Wide(operand));
      ASSERT_EQ(TextOf(fast), TextOf(plain)) << story;
      if (!random.OneIn(3)) continue;
      fast = Decimal::Parse(story = random.Number());
      plain = Wide(story);
    }
  });
}

TEST(NumberTest, ABinaryNumberActsAsItsDigitsDo) {
  ForSeeds(4000, [](Random& random) {
    const BinaryNumber number(random);
    SCOPED_TRACE(number.spelling);
    Digits digits = Digits::Parse(number.spelling);
    EXPECT_EQ(TextOf(number.value), TextOf(digits));
    EXPECT_EQ(KeyOf(number.value), KeyOf(Value::Number(number.spelling)));
    Arena arena;
    const int64_t places = static_cast<int64_t>(random.Below(50)) - 25;
    for (const Rounding rounding :
         {Rounding::kHalfAwayFromZero, Rounding::kFloor, Rounding::kCeiling}) {
      Digits rounded = digits;
      rounded.Round(places, rounding);
      EXPECT_EQ(TextOf(RoundNumber(number.value, places, rounding, arena)), TextOf(rounded))
          << places;
    }
    digits.negative = !digits.negative;
    EXPECT_EQ(TextOf(NegateNumber(number.value, arena)), TextOf(digits));
  });
}

TEST(NumberTest, ComparisonsAndKeysAgreeWithWholeNumbers) {
  ForSeeds(2000, [](Random& random) {
    const BinaryNumber binary(random);
    const std::string a = random.Number();
    const std::string b = random.OneIn(4) ? TextOf(Digits::Parse(a)) : random.Number();
    const std::string same = TextOf(binary.value);
    const std::vector<Value> numbers = {binary.value, Value::Number(a), Value::Number(b),
                                        Value::Number(same)};
    const std::vector<BigInteger> exact = {Scaled(same), Scaled(a), Scaled(b), Scaled(same)};
    for (size_t i = 0; i < numbers.size(); ++i) {
      for (size_t j = 0; j < i; ++j) {
        SCOPED_TRACE(TextOf(numbers[i]) + " and " + TextOf(numbers[j]));
        const auto expected = exact[i].compare(exact[j]) <=> 0;
        EXPECT_TRUE((CompareNumbers(numbers[i], numbers[j]) <=> 0) == expected);
        EXPECT_TRUE((Compare(numbers[i], numbers[j]) <=> 0) == expected);
        EXPECT_TRUE((KeyOf(numbers[i]).compare(KeyOf(numbers[j])) <=> 0) == expected);
        EXPECT_EQ(Equal(numbers[i], numbers[j]), exact[i] == exact[j]);
      }
    }
  });
}

TEST(NumberTest, ASumRoundsOnceHoweverItIsShared) {
  struct Share {
    Sum sum;
    std::string rest;
  };
  ForSeeds(1000, [](Random& random) {
    std::vector<Share> shares(1 + random.Below(3));
    BigInteger exact = 0;
    for (size_t terms = random.Below(12); terms > 0; --terms) {
      const BinaryNumber binary(random);
      const std::string text = random.Number();
      const Value term = random.OneIn(4) ? binary.value : Value::Number(text);
      exact += Scaled(TextOf(term));
      Share& share = shares[random.Below(shares.size())];
      if (!share.sum.TryAdd(term)) share.rest = Sum::AddToRest(share.rest, term);
    }
    Share all;
    for (const Share& share : shares) {
      if (!all.sum.TryAdd(share.sum)) all.rest = Sum::AddToRest(all.rest, share.sum);
      if (!share.rest.empty()) all.rest = Sum::AddRests(all.rest, share.rest);
    }
    EXPECT_EQ(TextOf(all.sum.Total(all.rest)),
              TextOf(Wide(absl::StrCat(exact.str(), "e-", kScale))));
  });
}

}  // namespace
}  // namespace sluice
