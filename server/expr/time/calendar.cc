#include "expr/time/calendar.h"

#include <algorithm>
#include <array>
#include <chrono>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/wording.h"
#include "expr/syntax/fault.h"

namespace sluice {
namespace {

namespace chrono = std::chrono;

struct NamedUnit {
  absl::string_view name;
  int64_t seconds;
  int64_t days;
  int64_t months;
};

constexpr auto kNamedUnits = std::to_array<NamedUnit>({{"second", 1, 0, 0},
                                                       {"minute", 60, 0, 0},
                                                       {"hour", 3600, 0, 0},
                                                       {"day", 0, 1, 0},
                                                       {"week", 0, 7, 0},
                                                       {"month", 0, 0, 1},
                                                       {"quarter", 0, 0, 3},
                                                       {"year", 0, 0, 12}});

int64_t FloorToMultiple(int64_t number, int64_t step) {
  const int64_t rest = number % step;
  return number - (rest < 0 ? rest + step : rest);
}

int64_t WallTime(int64_t time, const Zone* zone) {
  return zone == nullptr ? time : time + zone->PeriodAt(time).offset;
}

}  // namespace

absl::StatusOr<std::unique_ptr<const TimeUnit>> TimeUnit::Named(absl::string_view name) {
  std::vector<std::string> names;
  for (const NamedUnit& known : kNamedUnits) {
    names.emplace_back(known.name);
    if (known.name != absl::StripSuffix(name, "s")) continue;
    auto unit = std::make_unique<TimeUnit>();
    unit->seconds = known.seconds;
    unit->days = known.days;
    unit->months = known.months;
    return unit;
  }
  return FaultAt(0, absl::StrCat("unknown unit ", Code(name), Alternatives(name, names)));
}

int64_t TimeUnit::Floor(int64_t time, const Zone* zone) const {
  const int64_t wall = WallTime(time, zone);
  int64_t start = 0;
  if (months > 0) {
    const chrono::year_month_day date = DateOf(wall);
    const int64_t month = FloorToMultiple(static_cast<unsigned>(date.month()) - 1, months);
    start = MidnightOf(date.year() / static_cast<int>(month + 1) / 1);
  } else {
    // 1970 began on a Thursday.
    const int64_t monday = days == 7 ? -3 * kSecondsInDay : 0;
    start = monday + FloorToMultiple(wall - monday, seconds + days * kSecondsInDay);
  }
  if (zone == nullptr) return start;
  const Zone::Instants instants = zone->InstantsAt(start);
  // An hour that clocks show twice is two hours, but a day that starts twice is one day.
  const bool is_repeated = instants.after > instants.before;
  return seconds > 0 && is_repeated && instants.after <= time ? instants.after : instants.first;
}

int64_t TimeUnit::Add(int64_t time, int64_t count, const Zone* zone) const {
  if (seconds > 0 || count == 0) return time + count * seconds;
  int64_t wall = WallTime(time, zone) + count * days * kSecondsInDay;
  if (months > 0) {
    const chrono::year_month_day date = DateOf(wall);
    const chrono::year_month month = date.year() / date.month() + chrono::months(count * months);
    wall +=
        MidnightOf(month / std::min(date.day(), (month / chrono::last).day())) - MidnightOf(date);
  }
  return SecondsAt(wall, zone);
}

}  // namespace sluice
