#include "expr/time/time_writer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <chrono>
#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "base/status_macros.h"
#include "record/json/json_text.h"

namespace sluice {
namespace {

using PartType = TimePart::Type;

// No specifier writes more than this, apart from its padding.
constexpr size_t kMaxPart = 16;
constexpr int32_t kNanosecondsPerSecond = 1'000'000'000;

struct Moment {
  int64_t seconds;
  int32_t nanoseconds;
  absl::CivilSecond civil;
  int offset;
  const char* zone_name;
};

// An ISO week belongs to the year of its Thursday.
absl::CivilDay ThursdayOf(absl::CivilDay day) { return day + (3 - (WeekdayOf(day) + 6) % 7); }

int64_t NumberOf(PartType type, absl::CivilSecond civil) {
  const absl::CivilDay day(civil);
  switch (type) {
    case PartType::kYear:
      return civil.year();
    case PartType::kShortYear:
      return (civil.year() + 100) % 100;
    case PartType::kCentury:
      return civil.year() / 100;
    case PartType::kIsoYear:
      return ThursdayOf(day).year();
    case PartType::kShortIsoYear:
      return (ThursdayOf(day).year() + 100) % 100;
    case PartType::kMonth:
      return civil.month();
    case PartType::kDay:
      return civil.day();
    case PartType::kDayOfYear:
      return absl::GetYearDay(day);
    case PartType::kSundayWeek:
      return WeekOf(day, 0);
    case PartType::kMondayWeek:
      return WeekOf(day, 1);
    case PartType::kIsoWeek:
      return (absl::GetYearDay(ThursdayOf(day)) + 6) / 7;
    case PartType::kWeekday:
      return WeekdayOf(day);
    case PartType::kIsoWeekday:
      return (WeekdayOf(day) + 6) % 7 + 1;
    case PartType::kHour:
      return civil.hour();
    case PartType::kHour12:
      return (civil.hour() + 11) % 12 + 1;
    case PartType::kMinute:
      return civil.minute();
    default:
      return civil.second();
  }
}

char* WriteTwoDigits(uint32_t number, char* out) {
  out[0] = static_cast<char>('0' + number / 10);
  out[1] = static_cast<char>('0' + number % 10);
  return out + 2;
}

char* WriteNumber(const TimePart& part, bool negative, uint64_t magnitude, char* out) {
  if (part.padding == '0' && !negative) {
    if (part.width == 2 && magnitude < 100) return WriteTwoDigits(magnitude, out);
    if (part.width == 4 && magnitude < 10'000) {
      return WriteTwoDigits(magnitude % 100, WriteTwoDigits(magnitude / 100, out));
    }
  }
  std::array<char, kMaxPart> digits{};
  const size_t size = std::to_chars(digits.begin(), digits.end(), magnitude).ptr - digits.data();
  const int missing = part.width - static_cast<int>(size) - (negative ? 1 : 0);
  if (part.padding == ' ') out = std::fill_n(out, missing, ' ');
  if (negative) *out++ = '-';
  if (part.padding == '0') out = std::fill_n(out, missing, '0');
  return CopyBytes({digits.data(), size}, out);
}

char* WriteFraction(const TimePart& part, int32_t nanoseconds, char* out) {
  if (part.width == 0 && nanoseconds == 0) return part.has_point ? out : CopyBytes("0", out);
  // The leading 1 keeps the zeros after it.
  std::array<char, 10> text{};
  std::to_chars(text.begin(), text.end(), kNanosecondsPerSecond + nanoseconds);
  absl::string_view digits(text.data() + 1, text.size() - 1);
  while (part.width == 0 && digits.back() == '0') digits.remove_suffix(1);
  if (part.has_point) *out++ = '.';
  if (part.width == 0) return CopyBytes(digits, out);
  out = CopyBytes(digits.substr(0, part.width), out);
  return std::fill_n(out, part.width - static_cast<int>(digits.size()), '0');
}

char* WriteName(const TimePart& part, absl::string_view name, char* out) {
  name = name.substr(0, part.abbreviated ? 3 : kMaxPart);
  out = std::fill_n(out, part.width - static_cast<int>(name.size()), part.padding);
  if (part.letter_case == TimePart::Case::kAsIs) return CopyBytes(name, out);
  const bool upper = part.letter_case == TimePart::Case::kUpper;
  for (const char c : name) *out++ = upper ? absl::ascii_toupper(c) : absl::ascii_tolower(c);
  return out;
}

char* WriteOffset(const TimePart& part, int offset, char* out) {
  const int size = std::abs(offset);
  const bool has_seconds = part.colons == 2 || (part.colons == 3 && size % 60 != 0);
  *out++ = offset < 0 && (has_seconds || size >= 60) ? '-' : '+';
  out = WriteTwoDigits(size / 3600, out);
  if (part.colons == 3 && size % 3600 == 0) return out;
  if (part.colons > 0) *out++ = ':';
  out = WriteTwoDigits(size / 60 % 60, out);
  if (!has_seconds) return out;
  *out++ = ':';
  return WriteTwoDigits(size % 60, out);
}

char* WritePart(const TimePart& part, const Moment& moment, char* out) {
  // Half a second after -2 is written -1.5.
  const bool counts_back = part.is_decimal && moment.seconds < 0 && moment.nanoseconds > 0;
  switch (part.type) {
    case PartType::kLiteral:
      return CopyBytes(part.text, out);
    case PartType::kLetterT:
      return CopyBytes("T", out);
    case PartType::kEpoch:
      return WriteNumber(part, moment.seconds < 0, std::abs(moment.seconds) - (counts_back ? 1 : 0),
                         out);
    case PartType::kFraction:
      return WriteFraction(
          part, counts_back ? kNanosecondsPerSecond - moment.nanoseconds : moment.nanoseconds, out);
    case PartType::kMonthName:
      return WriteName(part, kMonthNames[moment.civil.month() - 1], out);
    case PartType::kWeekdayName:
      return WriteName(part, kWeekdayNames[WeekdayOf(absl::CivilDay(moment.civil))], out);
    case PartType::kMeridiem:
      return WriteName(part, moment.civil.hour() < 12 ? "AM" : "PM", out);
    case PartType::kZoneName:
      return WriteName(part, moment.zone_name, out);
    case PartType::kOffset:
      return WriteOffset(part, moment.offset, out);
    default: {
      const int64_t number = NumberOf(part.type, moment.civil);
      return WriteNumber(part, number < 0, std::abs(number), out);
    }
  }
}

}  // namespace

absl::StatusOr<std::unique_ptr<const TimeWriter>> TimeWriter::Compile(absl::string_view format) {
  ASSIGN_OR_RETURN(std::vector<TimePart> parts, ParseTimeFormat(format));
  return std::make_unique<const TimeWriter>(std::move(parts));
}

TimeWriter::TimeWriter(std::vector<TimePart> parts) : parts_(std::move(parts)) {
  for (const TimePart& part : parts_) {
    const bool is_literal = part.type == PartType::kLiteral;
    max_size_ += is_literal ? part.text.size() : std::max<size_t>(kMaxPart, part.width + 1);
    needs_escapes_ = needs_escapes_ || (is_literal && QuotedSize(part.text) > part.text.size() + 2);
  }
}

Value TimeWriter::Write(int64_t seconds, int32_t nanoseconds, const Zone* zone,
                        Arena& arena) const {
  const Zone::Period period = zone == nullptr ? Zone::Period{0, 0, "UTC"} : zone->PeriodAt(seconds);
  const Moment moment{seconds, nanoseconds, CivilOf(seconds + period.offset), period.offset,
                      period.name};
  char* const begin = arena.Allocate(max_size_);
  char* end = begin;
  for (const TimePart& part : parts_) end = WritePart(part, moment, end);
  const absl::string_view text(begin, end - begin);
  return needs_escapes_ ? Value::Text(text, arena) : Value::PlainText(text);
}

}  // namespace sluice
