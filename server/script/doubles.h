// How JSON's numbers relate to the doubles that JavaScript reads them as.
#pragma once

#include <span>
#include <vector>

#include "absl/strings/string_view.h"
#include "record/value.h"

namespace sluice::script {

// Whether it is an integer beyond 2^53, which a script gets as a BigInt.
bool IsLongInteger(Value value);

// The double nearest to a JSON number.
double ToDouble(absl::string_view number);

// Whether `number` is merely its double printed with 17 digits, where fewer would do.
bool IsPaddedPrint(absl::string_view number);

// Whether `value` is or holds a long decimal: a number with digits that its double lacks.
bool HasLongDecimal(Value value);

// Finds the numbers that a script gets as a certain double. It points into their text.
class NumbersByDouble {
 public:
  struct Number {
    double value;
    absl::string_view text;
    bool is_long_decimal;
  };

  NumbersByDouble() = default;
  // Of all the numbers in `root`.
  explicit NumbersByDouble(Value root);

  bool has_long_decimal() const { return has_long_decimal_; }
  // Each different number once. Those that are no long decimals count as one.
  std::span<const Number> Find(double value) const;

 private:
  void Collect(Value value);

  std::vector<Number> numbers_;
  bool has_long_decimal_ = false;
};

// Whether two numbers that have the same double are the same number.
bool AreSame(const NumbersByDouble::Number& a, const NumbersByDouble::Number& b);

}  // namespace sluice::script
