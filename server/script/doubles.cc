#include "script/doubles.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "record/json/json_text.h"
#include "record/numbers/decimal.h"

namespace sluice::script {
namespace {

// A double keeps any 15 digits, unless an exponent takes them out of its range.
bool IsShort(absl::string_view number) {
  return number.size() <= 15 &&
         std::ranges::none_of(number, [](char c) { return c == 'e' || c == 'E'; });
}

// Whether printing `value` gives `number`. Without `decimals`, the print is the shortest.
template <typename... Decimals>
bool PrintsAs(double value, absl::string_view number, Decimals... decimals) {
  std::array<char, 32> text{};
  const char* end =
      std::to_chars(text.begin(), text.end(), value, std::chars_format::scientific, decimals...)
          .ptr;
  return std::isfinite(value) &&
         CompareNumbers({text.data(), static_cast<size_t>(end - text.data())}, number) == 0;
}

bool IsLongDecimal(Value number) {
  if (IsShort(number.text()) || IsLongInteger(number)) return false;
  const double value = ToDouble(number.text());
  return !PrintsAs(value, number.text()) && !PrintsAs(value, number.text(), 16);
}

}  // namespace

bool IsLongInteger(Value value) {
  constexpr absl::string_view kLargestSafe = "9007199254740991";
  if (!value.is_number() || value.text().size() < kLargestSafe.size()) return false;
  const absl::string_view digits = absl::StripPrefix(value.text(), "-");
  return std::ranges::all_of(digits, IsDigit) &&
         (digits.size() > kLargestSafe.size() ||
          (digits.size() == kLargestSafe.size() && digits > kLargestSafe));
}

double ToDouble(absl::string_view number) {
  double value = 0;
  return absl::SimpleAtod(number, &value) ? value : NAN;
}

bool IsPaddedPrint(absl::string_view number) {
  if (IsShort(number)) return false;
  const double value = ToDouble(number);
  return !PrintsAs(value, number) && PrintsAs(value, number, 16);
}

bool HasLongDecimal(Value value) {
  if (value.is_number()) return IsLongDecimal(value);
  return std::ranges::any_of(value.items(), HasLongDecimal) ||
         std::ranges::any_of(value.fields(), HasLongDecimal, &Field::value);
}

bool AreSame(const NumbersByDouble::Number& a, const NumbersByDouble::Number& b) {
  return a.is_long_decimal == b.is_long_decimal &&
         (!a.is_long_decimal || CompareNumbers(a.text, b.text) == 0);
}

NumbersByDouble::NumbersByDouble(Value root) {
  Collect(root);
  std::ranges::sort(numbers_, [](const Number& a, const Number& b) {
    if (a.value != b.value) return a.value < b.value;
    if (a.is_long_decimal != b.is_long_decimal) return b.is_long_decimal;
    return AreSame(a, b) ? a.text < b.text : CompareNumbers(a.text, b.text) < 0;
  });
  const auto repeats = std::ranges::unique(numbers_, [](const Number& a, const Number& b) {
    return a.value == b.value && AreSame(a, b);
  });
  numbers_.erase(repeats.begin(), repeats.end());
  has_long_decimal_ = std::ranges::any_of(numbers_, &Number::is_long_decimal);
}

void NumbersByDouble::Collect(Value value) {
  if (value.is_number() && !IsLongInteger(value))
    numbers_.push_back({ToDouble(value.text()), value.text(), IsLongDecimal(value)});
  for (const Value item : value.items()) Collect(item);
  for (const Field& field : value.fields()) Collect(field.value);
}

std::span<const NumbersByDouble::Number> NumbersByDouble::Find(double value) const {
  const auto found = std::ranges::equal_range(numbers_, value, {}, &Number::value);
  return {found.begin(), found.end()};
}

}  // namespace sluice::script
