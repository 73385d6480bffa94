#include "expr/iso_time.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/civil_time.h"
#include "record/decimal.h"
#include "record/json_text.h"
#include "record/unicode.h"

namespace sluice {
namespace {

// Takes `count` digits whose value is at most `most`.
bool TakeNumber(absl::string_view& text, size_t count, int most, int& number) {
  if (text.size() < count) return false;
  number = 0;
  for (const char c : text.substr(0, count)) {
    if (!IsDigit(c)) return false;
    number = number * 10 + (c - '0');
  }
  text.remove_prefix(count);
  return number <= most;
}

bool TakeOneOf(absl::string_view& text, absl::string_view set) {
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

}  // namespace

std::optional<IsoTime> IsoTime::Parse(absl::string_view text, absl::TimeZone zone) {
  text = Trim(text);
  int year = 0;
  int month = 0;
  int day = 0;
  if (!TakeNumber(text, 4, 9999, year) || !TakeOneOf(text, "-") ||
      !TakeNumber(text, 2, 12, month) || !TakeOneOf(text, "-") || !TakeNumber(text, 2, 31, day)) {
    return std::nullopt;
  }
  const absl::CivilDay date(year, month, day);
  if (date.month() != month || date.day() != day) return std::nullopt;

  IsoTime time;
  int hour = 0;
  int minute = 0;
  int second = 0;
  if (TakeOneOf(text, "Tt ")) {
    if (!TakeNumber(text, 2, 23, hour) || !TakeOneOf(text, ":") ||
        !TakeNumber(text, 2, 59, minute)) {
      return std::nullopt;
    }
    if (TakeOneOf(text, ":")) {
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

  const absl::CivilSecond civil(year, month, day, hour, minute, second);
  time.seconds = time.offset ? civil - absl::CivilSecond(1970) - *time.offset
                             : absl::ToUnixSeconds(zone.At(civil).pre);
  return time;
}

Value IsoTime::ToSeconds(Arena& arena) const {
  if (fraction.empty()) return Value::Integer(seconds, arena);
  return (Decimal(seconds) + Decimal::Parse(absl::StrCat("0.", fraction))).ToValue(arena);
}

}  // namespace sluice
