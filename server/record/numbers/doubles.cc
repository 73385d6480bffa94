#include "record/numbers/doubles.h"

#include <array>
#include <charconv>
#include <cmath>

#include "record/numbers/decimal.h"
#include "record/numbers/digits.h"

namespace sluice {
namespace {

// No two numbers of up to 15 digits have one double.
constexpr int64_t kDistinctBelow = 1'000'000'000'000'000;

template <typename Number>
std::optional<Number> ParseWhole(absl::string_view spelling) {
  Number number{};
  const auto [end, error] = std::from_chars(spelling.begin(), spelling.end(), number);
  if (error != std::errc() || end != spelling.end()) return std::nullopt;
  return number;
}

}  // namespace

Value FromDouble(double number, Arena& arena) {
  // Most are amounts with a few decimals. Dividing two exact doubles rounds as reading does.
  constexpr double kScale = 1e4;
  if (const double scaled = number * kScale; std::abs(scaled) < kDistinctBelow - 1) {
    const auto whole = static_cast<int64_t>(scaled + std::copysign(0.5, scaled));
    if (static_cast<double>(whole) / kScale == number)
      return Spelled(Value::Binary(whole, -4), arena);
  }
  std::array<char, 32> text{};
  const char* end =
      std::to_chars(text.begin(), text.end(), number, std::chars_format::scientific).ptr;
  return Digits::Parse({text.data(), static_cast<size_t>(end - text.data())}).ToValue(arena);
}

NearestDouble::NearestDouble(absl::string_view spelling, Arena& arena) {
  const Arena::Scope scope(arena);
  const Value binary = ToBinary(Value::Number(spelling));
  if (binary.is_binary() && std::abs(binary.coefficient()) < kDistinctBelow &&
      -binary.exponent() <= kMaxSmallDigits) {
    number = static_cast<double>(binary.coefficient()) /
             static_cast<double>(kPowersOfTen[-binary.exponent()]);
    if (spelling.front() == '-') number = -std::abs(number);
    is_equal = true;
    is_spelled_alike = Spelled(binary, arena).text() == spelling;
    return;
  }
  const std::optional<double> parsed = ParseWhole<double>(spelling);
  if (!parsed) return;
  number = *parsed;
  const absl::string_view back = FromDouble(number, arena).text();
  is_spelled_alike = back == spelling;
  is_equal = is_spelled_alike || CompareNumbers(back, spelling) == 0;
}

std::optional<int64_t> ToInt64(absl::string_view spelling) {
  return spelling == "-0" ? std::nullopt : ParseWhole<int64_t>(spelling);
}

}  // namespace sluice
