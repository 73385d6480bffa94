#include <re2/re2.h>

#include <filesystem>
#include <string>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "base/wording.h"
#include "expr/call.h"
#include "expr/fault.h"
#include "expr/function.h"
#include "expr/iso_time.h"
#include "record/decimal.h"
#include "record/digits.h"

namespace sluice {
namespace {

struct Zone final : Prepared {
  absl::TimeZone zone;
};

absl::StatusOr<std::unique_ptr<const Prepared>> LoadZone(absl::string_view text,
                                                         const Limits& /*limits*/) {
  // abseil opens any path, reads `localtime` as this machine's zone, and remembers every name that
  // it is asked for. Each part of an IANA name starts with a capital.
  static const LazyRE2 kName = {R"([A-Z][\w+-]*(/[A-Z][\w+-]*)*)"};
  const std::string name(text);
  auto result = std::make_unique<Zone>();
  std::error_code error;
  if (name == "UTC" || (RE2::FullMatch(name, *kName) &&
                        std::filesystem::is_regular_file("/usr/share/zoneinfo/" + name, error) &&
                        absl::LoadTimeZone(name, &result->zone))) {
    return result;
  }
  return FaultAt(
      0, absl::StrCat("unknown time zone ", Code(name), "; write one such as `Europe/Oslo`"));
}

absl::TimeZone ZoneOf(const Call& call) {
  return call.has(2) ? call.prepared<Zone>()->zone : absl::UTCTimeZone();
}

// abseil's spelling of a strftime format. Its own `%Y` takes any number of digits, and it lacks
// `%f`.
std::string ForAbseil(absl::string_view format, bool reading) {
  return absl::StrReplaceAll(
      format,
      {{"%%", "%%"}, {"%Y", "%E4Y"}, {"%F", "%E4Y-%m-%d"}, {"%f", reading ? "%E*f" : "%E6f"}});
}

// What keeps a format from meaning what it seems to, or "".
std::string FaultOfFormat(absl::string_view format, bool reading) {
  constexpr size_t kMaxFormat = 1024;
  if (format.size() > kMaxFormat) return "has a format longer than 1024 bytes";
  if (!absl::StrContains(format, '%')) return "needs a strftime format, such as `%Y-%m-%d`";
  // Zones share abbreviations, and abseil reads the others only to ignore them.
  const std::string specifiers = absl::StrReplaceAll(format, {{"%%", ""}});
  for (const char* unread : {"%Z", "%j", "%G", "%g", "%V", "%C"}) {
    if (reading && absl::StrContains(specifiers, unread))
      return absl::StrCat("can't read ", Code(unread));
  }
  return "";
}

Value TimeByFormat(Call& call) {
  if (const std::string fault = FaultOfFormat(call.text(1), true); !fault.empty())
    return call.Fail(fault);
  absl::Time time;
  if (!absl::ParseTime(ForAbseil(call.text(1), true), call.text(0), ZoneOf(call), &time, nullptr) ||
      time == absl::InfiniteFuture() || time == absl::InfinitePast()) {
    return call.Fail(absl::StrCat("met ", Describe(call[0]), ", which is no time in that format"));
  }
  const timespec parts = absl::ToTimespec(time);
  return IsoTime{parts.tv_sec, absl::StrFormat("%09d", parts.tv_nsec)}.ToSeconds(call.arena());
}

Value Time(Call& call) {
  if (call.has(1)) return TimeByFormat(call);
  if (const auto time = IsoTime::Parse(call.text(0), ZoneOf(call)))
    return time->ToSeconds(call.arena());
  return call.Fail(absl::StrCat("met ", Describe(call[0]),
                                ", which is no ISO 8601 time such as "
                                "2026-03-04T09:30:00Z; other spellings need a format"));
}

Value FormatTime(Call& call) {
  constexpr int64_t kYear0 = -62'167'219'200;
  constexpr int64_t kYear10000 = 253'402'300'800;
  Digits whole = Digits::Parse(call.text(0));
  whole.Round(0, Rounding::kFloor);
  const int64_t seconds = ToInteger(whole.ToValue(call.arena()).text()).value_or(kYear10000);
  if (seconds < kYear0 || seconds >= kYear10000) {
    return call.Fail(absl::StrCat("met ", Describe(call[0]),
                                  ", which is outside the years 0 to 9999; "
                                  "milliseconds need dividing by 1000"));
  }
  Digits rounded = Digits::Parse(call.text(0));
  rounded.Round(9, Rounding::kFloor);
  const Decimal nanoseconds =
      (Decimal::Parse(rounded.ToValue(call.arena()).text()) - Decimal(seconds)) *
      Decimal(1'000'000'000);
  const absl::Time time =
      absl::FromUnixSeconds(seconds) +
      absl::Nanoseconds(ToInteger(nanoseconds.ToValue(call.arena()).text()).value_or(0));
  const absl::TimeZone zone = ZoneOf(call);
  const absl::string_view iso =
      zone == absl::UTCTimeZone() ? "%E4Y-%m-%dT%H:%M:%E*SZ" : "%E4Y-%m-%dT%H:%M:%E*S%Ez";
  const absl::string_view format = call.has(1) ? call.text(1) : iso;
  if (const std::string fault = FaultOfFormat(format, false); !fault.empty())
    return call.Fail(fault);
  return call.Text(absl::FormatTime(ForAbseil(format, false), time, zone));
}

}  // namespace

FunctionFamily TimeFunctions() {
  return {
      "Time",
      {
          {"time(s: text, format?: text, zone?: text)",
           "Seconds since 1970, with their fraction. Without a strftime `format` it reads ISO "
           "8601, "
           "from a date alone to one with an offset. `zone`, an IANA name, applies where the text "
           "has no offset; the default is UTC.",
           {{R"(time("1970-01-01T05:30:01.5+05:30"))", "1.5"},
            {R"(time("02/01/1970", "%d/%m/%Y", "Europe/Oslo"))", "82800"}},
           Time,
           LoadZone,
           2},
          {"format_time(seconds: number, format?: text, zone?: text)",
           "The time as text, by a strftime `format` or as ISO 8601.",
           {{"format_time(1.5)", R"("1970-01-01T00:00:01.5Z")"},
            {R"(format_time(0, "%H:%M", "Asia/Kolkata"))", R"("05:30")"}},
           FormatTime,
           LoadZone,
           2},
      }};
}

}  // namespace sluice
