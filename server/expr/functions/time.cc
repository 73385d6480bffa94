#include <cstdlib>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "expr/call.h"
#include "expr/function.h"
#include "expr/time/calendar.h"
#include "expr/time/instant.h"
#include "expr/time/iso_time.h"
#include "expr/time/time_reader.h"
#include "expr/time/time_writer.h"
#include "expr/time/zone.h"
#include "record/numbers/decimal.h"
#include "record/numbers/digits.h"

namespace sluice {
namespace {

absl::StatusOr<std::unique_ptr<const Prepared>> LoadZone(absl::string_view name,
                                                         const Limits& /*limits*/) {
  return Zone::Named(name);
}

// Null for UTC.
const Zone* ZoneOf(const Call& call, size_t index = 2) {
  const Zone* zone = call.prepared<Zone>(index);
  return zone == nullptr ? nullptr : zone->OrNull();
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
    return time->fraction.empty() ? Value::Binary(time->seconds) : time->ToSeconds(call.arena());
  return call.Fail(absl::StrCat("met ", Describe(call[0]),
                                ", which is no ISO 8601 time such as "
                                "2026-03-04T09:30:00Z; other spellings need a format"));
}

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
  const bool is_whole = call[0].is_binary() && call[0].exponent() == 0;
  const std::optional<Instant> time = is_whole
                                          ? Instant{call[0].coefficient()}
                                          : Instant::Parse(Spelled(call[0], call.arena()).text());
  if (!time || !HasFourDigitYear(time->seconds)) return RefuseYear(call);
  const Zone* zone = ZoneOf(call);
  const TimeWriter* writer =
      call.has(1) ? call.prepared<TimeWriter>(1) : &IsoWriter(zone == nullptr);
  const Value text = writer->Write(time->seconds, time->nanoseconds, zone, call.arena());
  return call.Fits(text.json_size()) ? text : Value::Error();
}

}  // namespace

FunctionFamily TimeFunctions() {
  return {
      "Time",
      {
          {"time(s: text, format?: text, zone?: text) -> number",
           "Parses a time into seconds since 1970, including any fraction. Without a "
           "[`format`](expressions.md#time-formats), it accepts ISO 8601, from a plain date to "
           "a full time with an offset. `zone` is an IANA name, used if the string has no "
           "offset. It defaults to UTC.",
           {{R"(time("1970-01-01T05:30:01.5+05:30"))", "1.5"},
            {R"(time("02/01/1970", "%d/%m/%Y", "Europe/Oslo"))", "82800"}},
           Time,
           {nullptr, CompileFormat<TimeReader>, LoadZone}},
          {.signature = "format_time(seconds: number, format?: text, zone?: text) -> text",
           .description =
               "The time as a string, in the given [`format`](expressions.md#time-formats) or in "
               "ISO 8601.",
           .examples = {{"format_time(1.5)", R"("1970-01-01T00:00:01.5Z")"},
                        {R"(format_time(0, "%H:%M", "Asia/Kolkata"))", R"("05:30")"}},
           .run = FormatTime,
           .preparers = {nullptr, CompileFormat<TimeWriter>, LoadZone},
           .takes_binary = true},
          {.signature = "time_floor(seconds: number, unit: text, zone?: text) -> number",
           .description = "Rounds the time down to the start of its `second`, `minute`, "
                          "`hour`, `day`, `week` (from Monday), `month`, `quarter` or `year`.",
           .examples = {{R"(format_time(time_floor(time("2026-03-29"), "month")))",
                         R"("2026-03-01T00:00:00Z")"}},
           .run = TimeFloor,
           .preparers = {nullptr, LoadUnit, LoadZone},
           .takes_binary = true},
          {.signature =
               "time_add(seconds: number, count: integer, unit: text, zone?: text) -> number",
           .description = "Adds `count` units to the time, with the same units as "
                          "`time_floor`. Days and longer units keep the time of day in `zone`. "
                          "If the resulting month is too short, the result is its last day.",
           .examples = {{R"(format_time(time_add(time("2026-01-31"), 1, "month"), "%F"))",
                         R"("2026-02-28")"}},
           .run = TimeAdd,
           .preparers = {nullptr, nullptr, LoadUnit, LoadZone},
           .takes_binary = true},
      }};
}

}  // namespace sluice
