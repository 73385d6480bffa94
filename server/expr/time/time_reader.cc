#include "expr/time/time_reader.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "expr/syntax/fault.h"
#include "expr/time/iso_time.h"
#include "record/json/json_text.h"

namespace sluice {
namespace {

using PartType = TimePart::Type;

struct Range {
  uint8_t digits = 0;  // 0 for what can't be read as a number.
  int least = 0;
  int most = 0;
};

constexpr size_t Index(PartType type) { return static_cast<size_t>(type); }

constexpr auto kRanges = [] {
  std::array<Range, Index(PartType::kLiteral) + 1> ranges;
  ranges[Index(PartType::kYear)] = {4, 0, 9999};
  ranges[Index(PartType::kShortYear)] = {2, 0, 99};
  ranges[Index(PartType::kMonth)] = {2, 1, 12};
  ranges[Index(PartType::kDay)] = {2, 1, 31};
  ranges[Index(PartType::kSundayWeek)] = ranges[Index(PartType::kMondayWeek)] = {2, 0, 53};
  ranges[Index(PartType::kWeekday)] = {1, 0, 6};
  ranges[Index(PartType::kIsoWeekday)] = {1, 1, 7};
  ranges[Index(PartType::kHour)] = {2, 0, 23};
  ranges[Index(PartType::kHour12)] = {2, 1, 12};
  ranges[Index(PartType::kMinute)] = {2, 0, 59};
  ranges[Index(PartType::kSecond)] = {2, 0, 60};
  return ranges;
}();

// Refuses a format that leaves the instant open, or of which a part would have to be ignored.
absl::Status CheckMeaning(const std::vector<TimePart>& parts) {
  const auto find = [&](auto... types) -> const TimePart* {
    const auto found = std::ranges::find_if(
        parts, [&](const TimePart& part) { return ((part.type == types) || ...); });
    return found == parts.end() ? nullptr : &*found;
  };
  const auto fault = [](const TimePart* part, absl::string_view predicate) {
    return FaultAt(part->offset,
                   absl::StrCat("in a time format, ", Code(part->text), " ", predicate));
  };
  if (const TimePart* part = find(PartType::kCentury, PartType::kIsoYear, PartType::kShortIsoYear,
                                  PartType::kIsoWeek, PartType::kDayOfYear)) {
    return fault(part,
                 "can be written but not read; a date is read from `%Y`, `%m` and `%d`, or from "
                 "`%Y`, a week (`%U` or `%W`) and a weekday");
  }
  if (find(PartType::kEpoch)) return absl::OkStatus();

  const TimePart* month = find(PartType::kMonth, PartType::kMonthName);
  const TimePart* day = find(PartType::kDay);
  const TimePart* week = find(PartType::kSundayWeek, PartType::kMondayWeek);
  const TimePart* weekday = find(PartType::kWeekday, PartType::kIsoWeekday, PartType::kWeekdayName);
  const TimePart* hour = find(PartType::kHour, PartType::kHour12);
  const TimePart* hour12 = find(PartType::kHour12);
  const TimePart* meridiem = find(PartType::kMeridiem);
  const TimePart* minute = find(PartType::kMinute);
  const TimePart* second = find(PartType::kSecond);
  const TimePart* fraction = find(PartType::kFraction);
  if (meridiem && !hour12) {
    return fault(meridiem, "needs the hour from 1 to 12, which is `%I`, not `%H`");
  }
  if (hour12 && !meridiem) {
    return fault(hour12, "needs `%p` for AM or PM; the hour from 0 to 23 is `%H`");
  }
  if (!find(PartType::kYear, PartType::kShortYear)) {
    return FaultAt(0,
                   "the time format has no year; if the text has none, put one before it, as in "
                   "`time(\"2026 \" + t, \"%Y %b %d\")`");
  }
  if (week && !weekday && !day)
    return fault(week, "is a week, and needs a day: `%a`, `%u` or `%w`");
  const bool has_week_date = week && weekday;
  if (day && !month && !has_week_date) return fault(day, "needs a month: `%m` or `%b`");
  if (const TimePart* finer = weekday ? weekday : hour; finer && !day && !has_week_date) {
    return fault(finer, "needs the day of the month, `%d`");
  }
  if (minute && !hour) return fault(minute, "has minutes, and needs `%H`; the month is `%m`");
  if (second && !minute) return fault(second, "needs the minutes, `%M`");
  if (fraction && !second) return fault(fraction, "needs the seconds, `%S` or `%s`");
  if (!minute && hour && hour + 2 <= &parts.back() && hour[1].text == ":" &&
      hour[2].type == PartType::kMonth) {
    return fault(hour + 2, "is the month; minutes are `%M`");
  }
  return absl::OkStatus();
}

// One text, as it is read.
class Scan {
 public:
  explicit Scan(absl::string_view text) : rest_(text) { SkipSpace(); }

  bool Take(const TimePart& part) {
    switch (part.type) {
      case PartType::kLiteral:
        return TakeLiteral(part.text);
      case PartType::kLetterT:
        return TakeChar('T') || TakeChar('t');
      case PartType::kEpoch:
        return TakeEpoch(part);
      case PartType::kFraction:
        return TakeFraction(part);
      case PartType::kMonthName:
        return TakeName(kMonthNames, PartType::kMonth, 1);
      case PartType::kWeekdayName:
        return TakeName(kWeekdayNames, PartType::kWeekday, 0);
      case PartType::kMeridiem:
        return TakeName(std::to_array<absl::string_view>({"AM", "PM"}), PartType::kMeridiem, 0);
      case PartType::kZoneName:
        zone_name_ = TakeFirst(CountWhile(absl::ascii_isalpha));
        return !zone_name_.empty();
      case PartType::kOffset:
        return TakeOffset();
      default:
        return TakeNumber(part);
    }
  }

  // As TimeReader::Read().
  Value Finish(const Zone* zone, Arena& arena, absl::string_view& hint) {
    SkipSpace();
    if (!rest_.empty()) return {};
    if (Has(PartType::kEpoch)) return DecimalSeconds(negative_, epoch_, fraction_, arena);
    if (!zone_name_.empty() && !Has(PartType::kOffset)) {
      const auto is = [&](absl::string_view name) {
        return absl::EqualsIgnoreCase(zone_name_, name);
      };
      if (!is("UTC") && !is("GMT") && !is("UT") && !is("Z")) {
        hint = "; zones share their abbreviations, so `%Z` reads only UTC and GMT";
        return {};
      }
      Set(PartType::kOffset, 0);
    }
    const std::optional<absl::CivilDay> day = Day();
    if (!day) return {};
    if (!AgreesWith(*day) ||
        (Has(PartType::kHour12) &&
         !Set(PartType::kHour, Get(PartType::kHour12) % 12 + 12 * Get(PartType::kMeridiem)))) {
      hint = "; its parts, such as the weekday and the date, contradict each other";
      return {};
    }
    // A leap second counts as the start of the next minute.
    if (Get(PartType::kSecond) == 60) fraction_ = {};
    const absl::CivilSecond civil(day->year(), day->month(), day->day(), Get(PartType::kHour),
                                  Get(PartType::kMinute), Get(PartType::kSecond));
    const int64_t seconds =
        SecondsAt(civil - absl::CivilSecond(1970), Has(PartType::kOffset) ? nullptr : zone) -
        Get(PartType::kOffset);
    return IsoTime{seconds, fraction_}.ToSeconds(arena);
  }

 private:
  bool Has(PartType type) const { return (seen_ & (1U << Index(type))) != 0; }
  int Get(PartType type) const { return values_[Index(type)]; }

  // False if the text has already said otherwise.
  bool Set(PartType type, int value) {
    if (Has(type)) return Get(type) == value;
    seen_ |= 1U << Index(type);
    values_[Index(type)] = value;
    return true;
  }

  template <typename Predicate>
  size_t CountWhile(Predicate predicate) const {
    size_t count = 0;
    while (count < rest_.size() && predicate(rest_[count])) ++count;
    return count;
  }

  absl::string_view TakeFirst(size_t count) {
    const absl::string_view taken(rest_.data(), count);
    rest_.remove_prefix(count);
    return taken;
  }

  void SkipSpace() { TakeFirst(CountWhile(absl::ascii_isspace)); }

  bool TakeChar(char c) {
    if (rest_.empty() || rest_.front() != c) return false;
    rest_.remove_prefix(1);
    return true;
  }

  // White space stands for any amount of it.
  bool TakeLiteral(absl::string_view literal) {
    return std::ranges::all_of(literal, [this](char c) {
      if (!absl::ascii_isspace(c)) return TakeChar(c);
      SkipSpace();
      return true;
    });
  }

  bool TakeNumber(const TimePart& part) {
    const Range& range = kRanges[Index(part.type)];
    size_t spaces = 0;
    while (TakeChar(' ')) ++spaces;
    size_t count = 0;
    int value = 0;
    const size_t most = std::min<size_t>(range.digits, rest_.size());
    for (; count < most && IsDigit(rest_[count]); ++count)
      value = value * 10 + (rest_[count] - '0');
    rest_.remove_prefix(count);
    if (part.padding == ' ' && part.type != PartType::kYear && count > 0) count += spaces;
    if (count == 0 || count < part.width || value < range.least || value > range.most) return false;
    return part.type == PartType::kIsoWeekday ? Set(PartType::kWeekday, value % 7)
                                              : Set(part.type, value);
  }

  bool TakeEpoch(const TimePart& part) {
    constexpr size_t kMaxDigits = 18;
    const bool negative = TakeChar('-');
    const size_t count = CountWhile(IsDigit);
    if (count <= part.width || count - part.width > kMaxDigits) return false;
    int64_t value = 0;
    for (const char c : TakeFirst(count - part.width)) value = value * 10 + (c - '0');
    if (Has(PartType::kEpoch) && (value != epoch_ || negative != negative_)) return false;
    epoch_ = value;
    negative_ = negative;
    return Set(PartType::kEpoch, 0);
  }

  bool TakeFraction(const TimePart& part) {
    if (part.has_point && !TakeChar('.')) return true;
    const size_t count = CountWhile(IsDigit);
    if (count < part.width || (count == 0 && part.has_point)) return false;
    const absl::string_view digits = TakeFirst(part.width == 0 ? count : part.width);
    if (!fraction_.empty() && digits != fraction_) return false;
    fraction_ = digits;
    return true;
  }

  // In full, or by its first three letters.
  bool TakeName(std::span<const absl::string_view> names, PartType type, int first) {
    if (rest_.empty()) return false;
    const char initial = absl::ascii_toupper(rest_.front());
    for (size_t i = 0; i < names.size(); ++i) {
      const absl::string_view start = names[i].substr(0, 3);
      if (start.front() != initial || !absl::StartsWithIgnoreCase(rest_, start)) continue;
      TakeFirst(absl::StartsWithIgnoreCase(rest_, names[i]) ? names[i].size() : start.size());
      return Set(type, first + static_cast<int>(i));
    }
    return false;
  }

  // `Z`, or a sign and hours, then perhaps minutes and seconds, with or without colons.
  bool TakeOffset() {
    if (TakeChar('Z') || TakeChar('z')) return Set(PartType::kOffset, 0);
    const bool negative = TakeChar('-');
    if (!negative && !TakeChar('+')) return false;
    int offset = 0;
    for (const int unit : {3600, 60, 1}) {
      const bool is_hours = unit == 3600;
      const size_t at = !is_hours && absl::StartsWith(rest_, ":") ? 1 : 0;
      if (rest_.size() < at + 2 || !IsDigit(rest_[at]) || !IsDigit(rest_[at + 1])) {
        if (is_hours) return false;
        break;
      }
      const int value = (rest_[at] - '0') * 10 + (rest_[at + 1] - '0');
      if (value > (is_hours ? 23 : 59)) return false;
      offset += value * unit;
      rest_.remove_prefix(at + 2);
    }
    return Set(PartType::kOffset, negative ? -offset : offset);
  }

  bool HasWeek() const { return Has(PartType::kSundayWeek) || Has(PartType::kMondayWeek); }

  // Null if the calendar has no such day.
  std::optional<absl::CivilDay> Day() const {
    const int short_year = Get(PartType::kShortYear);
    const int year =
        Has(PartType::kYear) ? Get(PartType::kYear) : short_year + (short_year < 69 ? 2000 : 1900);
    if (HasWeek() && !(Has(PartType::kMonth) && Has(PartType::kDay))) {
      const int first_weekday = Has(PartType::kMondayWeek) ? 1 : 0;
      const int week = Get(first_weekday == 1 ? PartType::kMondayWeek : PartType::kSundayWeek);
      const absl::CivilDay new_year(year);
      const absl::CivilDay week_one = new_year + (7 + first_weekday - WeekdayOf(new_year)) % 7;
      return week_one + (7 * (week - 1) + (7 + Get(PartType::kWeekday) - first_weekday) % 7);
    }
    const int day_of_month = std::max(Get(PartType::kDay), 1);
    const absl::CivilDay day(year, std::max(Get(PartType::kMonth), 1), day_of_month);
    return day.day() == day_of_month ? std::optional(day) : std::nullopt;
  }

  // Whether all else that the text says of the date is true of `day`.
  bool AgreesWith(absl::CivilDay day) {
    if (Has(PartType::kShortYear) && Has(PartType::kYear) &&
        !Set(PartType::kShortYear, Get(PartType::kYear) % 100))
      return false;
    if (Has(PartType::kWeekday) && Get(PartType::kWeekday) != WeekdayOf(day)) return false;
    if (!HasWeek() || (!Has(PartType::kMonth) && !Has(PartType::kDay))) return true;
    return Set(PartType::kMonth, day.month()) && Set(PartType::kDay, day.day()) &&
           Set(PartType::kSundayWeek, WeekOf(day, 0)) && Set(PartType::kMondayWeek, WeekOf(day, 1));
  }

  absl::string_view rest_;
  uint32_t seen_ = 0;  // A bit for each PartType.
  std::array<int, Index(PartType::kOffset) + 1> values_{};
  int64_t epoch_ = 0;
  bool negative_ = false;
  absl::string_view fraction_;
  absl::string_view zone_name_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<const TimeReader>> TimeReader::Compile(absl::string_view format) {
  ASSIGN_OR_RETURN(std::vector<TimePart> parts, ParseTimeFormat(format));
  RETURN_IF_ERROR(CheckMeaning(parts));
  return std::make_unique<const TimeReader>(std::move(parts));
}

TimeReader::TimeReader(std::vector<TimePart> parts) : parts_(std::move(parts)) {
  for (size_t i = 0; i < parts_.size(); ++i) {
    TimePart& part = parts_[i];
    const TimePart* before = i > 0 ? &parts_[i - 1] : nullptr;
    const TimePart* after = i + 1 < parts_.size() ? &parts_[i + 1] : nullptr;
    const bool digit_follows = after != nullptr && after->starts_with_digit();
    if (part.type == PartType::kEpoch) {
      part.width = digit_follows && after->type == PartType::kFraction ? after->width : 0;
    } else if (part.is_number()) {
      // Where numbers touch, only their widths tell them apart: `%H%M` can't read 130.
      const bool is_fixed = part.type == PartType::kYear || digit_follows ||
                            (before != nullptr && before->is_number());
      part.width = is_fixed ? kRanges[Index(part.type)].digits : 0;
    } else if (part.type == PartType::kFraction && !digit_follows) {
      // After a point, any number of digits means the same. Elsewhere, 5 might be 5 milliseconds.
      const bool follows_point =
          before != nullptr && before->type == PartType::kLiteral &&
          (absl::EndsWith(before->text, ".") || absl::EndsWith(before->text, ","));
      const bool is_any_length = part.text == "%f" || absl::StartsWith(part.text, "%E");
      if (part.has_point || follows_point || is_any_length) part.width = 0;
    }
  }
}

Value TimeReader::Read(absl::string_view text, const Zone* zone, Arena& arena,
                       absl::string_view& hint) const {
  Scan scan(text);
  for (const TimePart& part : parts_) {
    if (!scan.Take(part)) return {};
  }
  return scan.Finish(zone, arena, hint);
}

}  // namespace sluice
