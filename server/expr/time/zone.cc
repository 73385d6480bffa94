#include "expr/time/zone.h"

#include <re2/re2.h>

#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "expr/syntax/fault.h"

namespace sluice {

absl::CivilSecond CivilOf(int64_t wall) {
  const std::chrono::year_month_day date = DateOf(wall);
  const auto of_day = static_cast<uint32_t>(wall - MidnightOf(date));
  return absl::CivilSecond(static_cast<int>(date.year()), static_cast<unsigned>(date.month()),
                           static_cast<unsigned>(date.day()), of_day / 3600, of_day / 60 % 60,
                           of_day % 60);
}

absl::StatusOr<std::unique_ptr<const Zone>> Zone::Named(absl::string_view name) {
  // abseil opens any path, reads `localtime` as this machine's zone, and remembers every name that
  // it is asked for. Each part of an IANA name starts with a capital.
  static const LazyRE2 kName = {R"([A-Z][\w+-]*(/[A-Z][\w+-]*)*)"};
  const std::string text(name);
  absl::TimeZone rules = absl::UTCTimeZone();
  std::error_code error;
  if (text == "UTC" || (RE2::FullMatch(text, *kName) &&
                        std::filesystem::is_regular_file("/usr/share/zoneinfo/" + text, error) &&
                        absl::LoadTimeZone(text, &rules))) {
    return std::make_unique<const Zone>(rules);
  }
  return FaultAt(
      0, absl::StrCat("unknown time zone ", Code(name), "; write one such as `Europe/Oslo`"));
}

Zone::Zone(absl::TimeZone rules) : rules_(rules) {
  constexpr int64_t kYear2000 = 946'684'800;
  constexpr int64_t kYear2060 = 2'840'140'800;
  for (int64_t start = kYear2000; start < kYear2060;) {
    const absl::TimeZone::CivilInfo local = rules.At(absl::FromUnixSeconds(start));
    periods_.push_back({start, local.offset, local.zone_abbr});
    absl::TimeZone::CivilTransition change;
    if (!rules.NextTransition(absl::FromUnixSeconds(start), &change)) break;
    start = change.from - absl::CivilSecond(1970) - local.offset;
  }
  periods_.push_back({kYear2060, 0, ""});
}

const Zone::Period* Zone::Find(int64_t time) const {
  if (time < periods_.front().start || time >= periods_.back().start) return nullptr;
  const Period* found = periods_.data();
  for (size_t count = periods_.size() - 1; count > 1; count -= count / 2)
    found += found[count / 2].start <= time ? count / 2 : 0;
  return found;
}

Zone::Period Zone::PeriodAt(int64_t time) const {
  if (const Period* period = Find(time)) return *period;
  const absl::TimeZone::CivilInfo local = rules_.At(absl::FromUnixSeconds(time));
  return {time, local.offset, local.zone_abbr};
}

Zone::Instants Zone::InstantsAt(int64_t wall) const {
  // No offset is as large as a day.
  if (const Period* period = Find(wall - kSecondsInDay);
      period != nullptr && wall + kSecondsInDay < period[1].start) {
    const int64_t time = wall - period->offset;
    return {time, time, time};
  }
  const absl::TimeZone::TimeInfo found = rules_.At(CivilOf(wall));
  const bool is_skipped = found.kind == absl::TimeZone::TimeInfo::SKIPPED;
  return {absl::ToUnixSeconds(found.pre), absl::ToUnixSeconds(found.post),
          absl::ToUnixSeconds(is_skipped ? found.trans : found.pre)};
}

}  // namespace sluice
