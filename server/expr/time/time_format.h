// strftime formats, taken apart once for TimeReader and TimeWriter.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/civil_time.h"

namespace sluice {

// A specifier, or the text between two. Those that stand for several, such as `%F`, are expanded.
struct TimePart {
  enum class Type : uint8_t {
    // Whole numbers.
    kYear,
    kShortYear,
    kCentury,
    kIsoYear,
    kShortIsoYear,
    kMonth,
    kDay,
    kDayOfYear,
    kSundayWeek,
    kMondayWeek,
    kIsoWeek,
    kWeekday,     // Sunday is 0.
    kIsoWeekday,  // Sunday is 7.
    kHour,
    kHour12,
    kMinute,
    kSecond,
    kEpoch,
    // The rest.
    kFraction,
    kMonthName,
    kWeekdayName,
    kMeridiem,
    kZoneName,
    kOffset,
    kLetterT,  // ISO 8601's, which is read in either case.
    kLiteral,
  };
  enum class Case : uint8_t { kAsIs, kUpper, kLower };

  bool is_number() const { return type <= Type::kEpoch; }
  bool starts_with_digit() const { return is_number() || (type == Type::kFraction && !has_point); }

  Type type = Type::kLiteral;
  // The least number of characters. For a fraction its digits, or 0 for as many as it has.
  uint8_t width = 0;
  char padding = '0';
  Case letter_case = Case::kAsIs;
  bool abbreviated = false;  // A name.
  bool has_point = false;    // A fraction that brings its own.
  uint8_t colons = 0;        // An offset: +0530, +05:30, +05:30:00, or 3 for the shortest.
  // A kEpoch that a fraction follows, or that fraction: the two are one signed number.
  bool is_decimal = false;
  std::string text;   // A literal's characters, or the specifier as it was written.
  size_t offset = 0;  // In the format.
};

// An error is a FaultAt().
absl::StatusOr<std::vector<TimePart>> ParseTimeFormat(absl::string_view format);

inline constexpr auto kMonthNames = std::to_array<absl::string_view>(
    {"January", "February", "March", "April", "May", "June", "July", "August", "September",
     "October", "November", "December"});
inline constexpr auto kWeekdayNames = std::to_array<absl::string_view>(
    {"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"});

// Sunday is 0.
inline int WeekdayOf(absl::CivilDay day) {
  return (static_cast<int>(absl::GetWeekday(day)) + 1) % 7;
}

// Week 1 starts on the year's first `first_weekday`.
inline int WeekOf(absl::CivilDay day, int first_weekday) {
  return (absl::GetYearDay(day) + 6 - (WeekdayOf(day) + 7 - first_weekday) % 7) / 7;
}

}  // namespace sluice
