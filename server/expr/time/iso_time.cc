#include "expr/time/iso_time.h"

#include <algorithm>
#include <charconv>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/time/civil_time.h"
#include "record/json/json_text.h"
#include "record/numbers/digits.h"
#include "record/unicode.h"

namespace sluice {
namespace {

// Takes `count` digits whose value is at most `most`.
[[gnu::always_inline]] inline bool TakeNumber(absl::string_view& text, size_t count, int most,
                                              int& number) {
  if (text.size() < count) return false;
  number = 0;
  for (const char c : text.substr(0, count)) {
    if (!IsDigit(c)) return false;
    number = number * 10 + (c - '0');
  }
  text.remove_prefix(count);
  return number <= most;
}

[[gnu::always_inline]] inline bool TakeOneOf(absl::string_view& text, absl::string_view set) {
  if (text.empty() || std::find(set.begin(), set.end(), text.front()) == set.end()) return false;
  text.remove_prefix(1);
  return true;
}

bool TakeOffset(absl::string_view& text, std::optional<int>& offset) {
  if (text.empty()) return true;
  offset = 0;
  if (TakeOneOf(text, "Zz")) return true;
  TakeOneOf(text, " ");
  const int sign = absl::StartsWith(text, "-") ? -1 : 1;
  int hours = 0;
  int minutes = 0;
  if (!TakeOneOf(text, "+-") || !TakeNumber(text, 2, 23, hours)) return false;
  if ((TakeOneOf(text, ":") || !text.empty()) && !TakeNumber(text, 2, 59, minutes)) return false;
  offset = sign * (hours * 60 + minutes) * 60;
  return true;
}

absl::string_view WithoutTrailingZeros(absl::string_view digits) {
  while (!digits.empty() && digits.back() == '0') digits.remove_suffix(1);
  return digits;
}

}  // namespace

std::optional<IsoTime> IsoTime::Parse(absl::string_view text, const Zone* zone) {
  if (text.empty() || !IsDigit(text.front()) || !absl::ascii_isalnum(text.back()))
    text = Trim(text);
  int year = 0;
  int month = 0;
  int day = 0;
  if (!TakeNumber(text, 4, 9999, year)) return std::nullopt;
  const bool is_basic = !TakeOneOf(text, "-");
  if (!TakeNumber(text, 2, 12, month) || !(is_basic || TakeOneOf(text, "-")) ||
      !TakeNumber(text, 2, 31, day)) {
    return std::nullopt;
  }
  const std::chrono::year_month_day date = std::chrono::year(year) / month / day;
  if (!date.ok()) return std::nullopt;

  IsoTime time;
  int hour = 0;
  int minute = 0;
  int second = 0;
  if (TakeOneOf(text, "Tt ")) {
    if (!TakeNumber(text, 2, 23, hour)) return std::nullopt;
    const bool has_colons = TakeOneOf(text, ":");
    if (!(has_colons || is_basic) || !TakeNumber(text, 2, 59, minute)) return std::nullopt;
    if (has_colons ? TakeOneOf(text, ":") : !text.empty() && IsDigit(text.front())) {
      if (!TakeNumber(text, 2, 60, second)) return std::nullopt;
      if (TakeOneOf(text, ".,")) {
        time.fraction =
            text.substr(0, std::find_if_not(text.begin(), text.end(), IsDigit) - text.begin());
        if (time.fraction.empty()) return std::nullopt;
        text.remove_prefix(time.fraction.size());
      }
    }
    if (!TakeOffset(text, time.offset)) return std::nullopt;
  }
  if (!text.empty()) return std::nullopt;

  const int64_t wall = MidnightOf(date) + (int64_t{hour} * 60 + minute) * 60 + second;
  time.seconds = SecondsAt(wall, time.offset ? nullptr : zone) - time.offset.value_or(0);
  return time;
}

Value IsoTime::ToSeconds(Arena& arena) const {
  const absl::string_view digits = WithoutTrailingZeros(fraction);
  if (digits.empty()) return Value::Integer(seconds, arena);
  if (seconds >= 0) return DecimalSeconds(false, seconds, digits, arena);
  // A quarter of a second after -2 is -1.75.
  char* const rest = arena.Allocate(digits.size());
  std::ranges::transform(digits, rest, [](char c) { return static_cast<char>('9' - c + '0'); });
  ++rest[digits.size() - 1];
  return DecimalSeconds(true, -(seconds + 1), {rest, digits.size()}, arena);
}

Value DecimalSeconds(bool negative, uint64_t whole, absl::string_view fraction, Arena& arena) {
  constexpr size_t kMaxWhole = 20;
  char* const begin = arena.Allocate(kMaxWhole + fraction.size());
  char* const point = std::to_chars(begin, begin + kMaxWhole, whole).ptr;
  absl::string_view digits(begin, CopyBytes(fraction, point) - begin);
  while (!digits.empty() && digits.front() == '0') digits.remove_prefix(1);
  constexpr size_t kMaxExtra = 35;
  return Value::Number(FormatNumber(negative, WithoutTrailingZeros(digits), point - digits.data(),
                                    arena.Allocate(digits.size() + kMaxExtra)));
}

}  // namespace sluice
