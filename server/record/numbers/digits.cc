#include "record/numbers/digits.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "record/json/json_text.h"

namespace sluice {
namespace {

// What a number's spelling may have besides its significant digits.
constexpr size_t kMaxOtherBytes = 40;

bool ConsumeSign(absl::string_view& text) {
  absl::ConsumePrefix(&text, "+");
  return absl::ConsumePrefix(&text, "-");
}

absl::string_view StripLeadingZeros(absl::string_view digits) {
  return digits.substr(std::min(digits.find_first_not_of('0'), digits.size()));
}

// `digits` + `amount`, where `digits` is by far the larger.
std::string AddSmall(absl::string_view digits, int64_t amount) {
  std::string sum = absl::StrCat("0", digits);
  for (auto digit = sum.rbegin(); amount != 0; ++digit) {
    amount += *digit - '0';
    const int64_t last = (amount % 10 + 10) % 10;
    *digit = static_cast<char>('0' + last);
    amount = (amount - last) / 10;
  }
  return std::string(StripLeadingZeros(sum));
}

void ApplyExponent(absl::string_view exponent, Digits& number) {
  const bool negative = ConsumeSign(exponent);
  exponent = StripLeadingZeros(exponent);
  int64_t magnitude = 0;
  if (exponent.size() <= 18) {
    std::from_chars(exponent.begin(), exponent.end(), magnitude);
    number.point += negative ? -magnitude : magnitude;
    return;
  }
  std::string exact = AddSmall(exponent, negative ? -number.point : number.point);
  if (std::from_chars(exact.data(), exact.data() + exact.size(), magnitude).ec != std::errc() ||
      magnitude >= Digits::kHugePoint) {
    magnitude = Digits::kHugePoint;
    number.huge_point = std::move(exact);
  }
  number.point = negative ? -magnitude : magnitude;
}

}  // namespace

Digits Digits::Parse(absl::string_view spelling) {
  Digits number;
  number.negative = ConsumeSign(spelling);
  bool after_point = false;
  size_t at = 0;
  for (; at < spelling.size() && (IsDigit(spelling[at]) || spelling[at] == '.'); ++at) {
    if (spelling[at] == '.') {
      after_point = true;
    } else if (spelling[at] != '0' || !number.digits.empty()) {
      number.digits += spelling[at];
      number.point += after_point ? 0 : 1;
    } else if (after_point) {
      --number.point;
    }
  }
  if (number.digits.empty()) return {};
  while (number.digits.back() == '0') number.digits.pop_back();
  if (at < spelling.size()) ApplyExponent(spelling.substr(at + 1), number);
  return number;
}

void Digits::Round(int64_t places, Rounding rounding) {
  const int64_t kept = point + places;
  if (is_zero() || kept >= static_cast<int64_t>(digits.size())) return;
  const bool away = rounding == Rounding::kHalfAwayFromZero
                        ? kept >= 0 && digits[kept] >= '5'
                        : negative == (rounding == Rounding::kFloor);
  digits.resize(std::max<int64_t>(kept, 0));
  point = std::max(point, -places);
  while (!digits.empty() && digits.back() == (away ? '9' : '0')) digits.pop_back();
  if (!away) {
    if (digits.empty()) *this = {};
  } else if (digits.empty()) {
    digits.push_back('1');
    ++point;
  } else {
    ++digits.back();
  }
}

Value Digits::ToValue(Arena& arena) const {
  if (!is_huge())
    return Value::Number(
        FormatNumber(negative, digits, point, arena.Allocate(digits.size() + kMaxOtherBytes)));
  return Value::Number(arena.Copy(
      absl::StrCat(negative ? "-" : "", "0.", digits, point < 0 ? "e-" : "e", huge_point)));
}

absl::string_view FormatNumber(bool negative, absl::string_view digits, int64_t point,
                               char* begin) {
  if (digits.empty()) return "0";
  const auto count = static_cast<int64_t>(digits.size());
  char* out = begin;
  const auto write = [&](absl::string_view text) { out += text.copy(out, text.size()); };
  const auto write_with_point_after = [&](int64_t whole) {
    write(digits.substr(0, whole));
    if (whole >= count) return;
    *out++ = '.';
    write(digits.substr(whole));
  };
  if (negative) *out++ = '-';
  if (point < -6 || point > 34) {
    write_with_point_after(1);
    *out++ = 'e';
    out = std::to_chars(out, out + sizeof "-9223372036854775808" - 1, point - 1).ptr;
  } else if (point <= 0) {
    write("0.");
    out = std::fill_n(out, -point, '0');
    write(digits);
  } else {
    write_with_point_after(point);
    out = std::fill_n(out, std::max<int64_t>(point - count, 0), '0');
  }
  return {begin, static_cast<size_t>(out - begin)};
}

}  // namespace sluice
