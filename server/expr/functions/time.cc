#include <re2/re2.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "expr/calendar.h"
#include "expr/call.h"
#include "expr/fault.h"
#include "expr/function.h"
#include "expr/iso_time.h"
#include "expr/time_reader.h"
#include "expr/time_writer.h"
#include "record/decimal.h"
#include "record/digits.h"
#include "record/json_text.h"

namespace sluice {
namespace {

struct Zone final : Prepared {
  absl::TimeZone zone;
  bool is_utc = false;
};

absl::StatusOr<std::unique_ptr<const Prepared>> LoadZone(absl::string_view text,
                                                         const Limits& /*limits*/) {
  // abseil opens any path, reads `localtime` as this machine's zone, and remembers every name that
  // it is asked for. Each part of an IANA name starts with a capital.
  static const LazyRE2 kName = {R"([A-Z][\w+-]*(/[A-Z][\w+-]*)*)"};
  const std::string name(text);
  auto result = std::make_unique<Zone>();
  result->is_utc = name == "UTC";
  std::error_code error;
  if (result->is_utc || (RE2::FullMatch(name, *kName) &&
                         std::filesystem::is_regular_file("/usr/share/zoneinfo/" + name, error) &&
                         absl::LoadTimeZone(name, &result->zone))) {
    return result;
  }
  return FaultAt(
      0, absl::StrCat("unknown time zone ", Code(name), "; write one such as `Europe/Oslo`"));
}

// Null for UTC.
const absl::TimeZone* ZoneOf(const Call& call, size_t index = 2) {
  const Zone* zone = call.prepared<Zone>(index);
  return zone == nullptr || zone->is_utc ? nullptr : &zone->zone;
}

template <typename Format>
absl::StatusOr<std::unique_ptr<const Prepared>> CompileFormat(absl::string_view text,
                                                              const Limits& /*limits*/) {
  return Format::Compile(text);
}

Value Time(Call& call) {
  if (const auto* reader = call.prepared<TimeReader>(1)) {
    absl::string_view hint;
    const Value seconds = reader->Read(call.text(0), ZoneOf(call), call.arena(), hint);
    if (!seconds.is_missing()) return seconds;
    return call.Fail(
        absl::StrCat("met ", Describe(call[0]), ", which is no time in that format", hint));
  }
  if (const auto time = IsoTime::Parse(call.text(0), ZoneOf(call)))
    return time->ToSeconds(call.arena());
  return call.Fail(absl::StrCat("met ", Describe(call[0]),
                                ", which is no ISO 8601 time such as "
                                "2026-03-04T09:30:00Z; other spellings need a format"));
}

// A number of seconds, rounded down to the nanosecond.
struct Instant {
  static constexpr int64_t kMaxWholeDigits = 12;

  // Null if it has more whole digits than any time.
  static std::optional<Instant> Parse(absl::string_view spelling) {
    const bool negative = spelling.front() == '-';
    const char* const begin = spelling.begin() + (negative ? 1 : 0);
    const char* const point = std::find_if_not(begin, spelling.end(), IsDigit);
    const char* const fraction = point + (point != spelling.end() && *point == '.' ? 1 : 0);
    if (std::all_of(fraction, spelling.end(), IsDigit)) {
      if (point - begin > kMaxWholeDigits) return std::nullopt;
      return From(negative, {begin, static_cast<size_t>(point - begin)},
                  {fraction, static_cast<size_t>(spelling.end() - fraction)});
    }
    Digits number = Digits::Parse(spelling);
    if (!number.is_zero() && number.point > kMaxWholeDigits) return std::nullopt;
    if (number.is_zero()) return Instant{};
    // Past the tenth place, it matters only that there is a digit.
    number.digits.insert(0, std::clamp<int64_t>(-number.point, 0, 10), '0');
    const size_t whole = std::max<int64_t>(number.point, 0);
    number.digits.resize(std::max(number.digits.size(), whole), '0');
    const absl::string_view digits = number.digits;
    return From(negative, digits.substr(0, whole), digits.substr(whole));
  }

  static Instant From(bool negative, absl::string_view whole, absl::string_view fraction) {
    constexpr size_t kPlaces = 9;
    Instant instant;
    for (const char c : whole) instant.seconds = instant.seconds * 10 + (c - '0');
    for (size_t i = 0; i < kPlaces && !fraction.empty(); ++i) {
      instant.nanoseconds =
          instant.nanoseconds * 10 + (i < fraction.size() ? fraction[i] - '0' : 0);
    }
    if (!negative) return instant;
    if (fraction.find_first_not_of('0', kPlaces) != absl::string_view::npos) ++instant.nanoseconds;
    if (instant.nanoseconds == 0) return {-instant.seconds, 0};
    return {-instant.seconds - 1, 1'000'000'000 - instant.nanoseconds};
  }

  int64_t seconds = 0;
  int32_t nanoseconds = 0;
};

const TimeWriter* IsoWriter(bool is_utc) {
  static const TimeWriter* const kUtc = TimeWriter::Compile("%FT%T%.fZ")->release();
  static const TimeWriter* const kLocal = TimeWriter::Compile("%FT%T%.f%:z")->release();
  return is_utc ? kUtc : kLocal;
}

constexpr int64_t kYear0 = -62'167'219'200;
constexpr int64_t kYear10000 = 253'402'300'800;

bool HasFourDigitYear(int64_t seconds) { return seconds >= kYear0 && seconds < kYear10000; }

Value RefuseYear(const Call& call) {
  return call.Fail(absl::StrCat("met ", Describe(Spelled(call[0], call.arena())),
                                ", which is outside the years 0 to 9999; "
                                "milliseconds need dividing by 1000"));
}

absl::StatusOr<std::unique_ptr<const Prepared>> LoadUnit(absl::string_view name,
                                                         const Limits& /*limits*/) {
  return TimeUnit::Named(name);
}

// The first argument rounded down, unless that is outside the years 0 to 9999.
std::optional<int64_t> WholeSeconds(const Call& call) {
  const Value whole = RoundNumber(call[0], 0, Rounding::kFloor, call.arena());
  const std::optional<int64_t> seconds = whole.is_binary() && whole.exponent() == 0
                                             ? whole.coefficient()
                                             : ToInteger(Spelled(whole, call.arena()).text());
  return seconds && HasFourDigitYear(*seconds) ? seconds : std::nullopt;
}

Value TimeFloor(Call& call) {
  const std::optional<int64_t> time = WholeSeconds(call);
  return time ? Value::Binary(call.prepared<TimeUnit>(1)->Floor(*time, ZoneOf(call)))
              : RefuseYear(call);
}

Value TimeAdd(Call& call) {
  const std::optional<int64_t> time = WholeSeconds(call);
  if (!time) return RefuseYear(call);
  const TimeUnit& unit = *call.prepared<TimeUnit>(2);
  const int64_t count = call.integer(1);
  const int64_t shortest = unit.seconds + (unit.days + unit.months * 28) * 86'400;
  const bool is_near = std::abs(count) <= (kYear10000 - kYear0) / shortest;
  const int64_t moved = is_near ? unit.Add(*time, count, ZoneOf(call, 3)) : kYear10000;
  if (!HasFourDigitYear(moved)) return call.Fail("gives a time outside the years 0 to 9999");
  const Decimal result = Decimal::Of(call[0]) + Decimal(moved - *time);
  return result.ok() ? result.ToOperand(call.arena()) : call.Fail(result.fault());
}

Value FormatTime(Call& call) {
  const std::optional<Instant> time = Instant::Parse(call.text(0));
  if (!time || !HasFourDigitYear(time->seconds)) return RefuseYear(call);
  const absl::TimeZone* zone = ZoneOf(call);
  const TimeWriter* writer =
      call.has(1) ? call.prepared<TimeWriter>(1) : IsoWriter(zone == nullptr);
  const Value text = writer->Write(time->seconds, time->nanoseconds, zone, call.arena());
  return call.Fits(text.json_size()) ? text : Value::Error();
}

}  // namespace

FunctionFamily TimeFunctions() {
  return {
      "Time",
      {
          {"time(s: text, format?: text, zone?: text)",
           "Seconds since 1970, with their fraction. Without a "
           "[`format`](expressions.md#time-formats) it reads ISO 8601, "
           "from a date alone to one with an offset. `zone`, an IANA name, applies where the text "
           "has no offset; the default is UTC.",
           {{R"(time("1970-01-01T05:30:01.5+05:30"))", "1.5"},
            {R"(time("02/01/1970", "%d/%m/%Y", "Europe/Oslo"))", "82800"}},
           Time,
           {nullptr, CompileFormat<TimeReader>, LoadZone}},
          {"format_time(seconds: number, format?: text, zone?: text)",
           "The time as text, by a [`format`](expressions.md#time-formats) or as ISO 8601.",
           {{"format_time(1.5)", R"("1970-01-01T00:00:01.5Z")"},
            {R"(format_time(0, "%H:%M", "Asia/Kolkata"))", R"("05:30")"}},
           FormatTime,
           {nullptr, CompileFormat<TimeWriter>, LoadZone}},
          {.signature = "time_floor(seconds: number, unit: text, zone?: text)",
           .description =
               "The start of the `second`, `minute`, `hour`, `day`, `week` (from Monday), "
               "`month`, `quarter` or `year` that the time lies in.",
           .examples = {{R"(format_time(time_floor(time("2026-03-29"), "month")))",
                         R"("2026-03-01T00:00:00Z")"}},
           .run = TimeFloor,
           .preparers = {nullptr, LoadUnit, LoadZone},
           .takes_binary = true},
          {.signature = "time_add(seconds: number, count: integer, unit: text, zone?: text)",
           .description =
               "The time `count` of those units later. Days and longer units keep the "
               "time of day in `zone`, and a month that is too short gives its last day.",
           .examples = {{R"(format_time(time_add(time("2026-01-31"), 1, "month"), "%F"))",
                         R"("2026-02-28")"}},
           .run = TimeAdd,
           .preparers = {nullptr, nullptr, LoadUnit, LoadZone},
           .takes_binary = true},
      }};
}

}  // namespace sluice
