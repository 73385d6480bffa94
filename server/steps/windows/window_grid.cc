#include "steps/windows/window_grid.h"

#include <algorithm>
#include <cstdlib>

#include "absl/time/civil_time.h"

namespace sluice {

WindowGrid::WindowGrid(const Duration& size, const Duration& every, const absl::TimeZone* zone)
    : zone_(zone == nullptr ? absl::UTCTimeZone() : *zone),
      tick_(every.unit == Duration::Unit::kFixed   ? Tick::kNanosecond
            : every.unit == Duration::Unit::kMonth ? Tick::kMonth
                                                   : Tick::kDay),
      size_(TicksIn(size)),
      every_(TicksIn(every)),
      // 1970 began on a Thursday.
      origin_(every.unit == Duration::Unit::kWeek ? -3 : 0) {}

Nanos WindowGrid::TicksIn(const Duration& duration) const {
  if (tick_ == Tick::kMonth) return duration.count;
  return tick_ == Tick::kDay ? duration.nanos / kNanosInDay : duration.nanos;
}

Nanos WindowGrid::TickAt(Nanos time) const {
  if (tick_ == Tick::kNanosecond) return time;
  const absl::CivilSecond wall = zone_.At(absl::FromUnixSeconds(Instant::Of(time).seconds)).cs;
  const Nanos tick = tick_ == Tick::kDay ? absl::CivilDay(wall) - absl::CivilDay(1970)
                                         : absl::CivilMonth(wall) - absl::CivilMonth(1970);
  // Clocks that go back across midnight show the old day once more, after the new one has begun.
  return TimeOf(tick + 1) <= time ? tick + 1 : tick;
}

Nanos WindowGrid::TimeOf(Nanos tick) const {
  if (tick_ == Tick::kNanosecond) return tick;
  const auto count = static_cast<int64_t>(tick);
  const absl::CivilSecond midnight = tick_ == Tick::kDay
                                         ? absl::CivilSecond(absl::CivilDay(1970) + count)
                                         : absl::CivilSecond(absl::CivilMonth(1970) + count);
  return Nanos{absl::ToUnixSeconds(absl::FromCivil(midnight, zone_))} * kNanosInSecond;
}

bool WindowGrid::HasWindow(int64_t window) const {
  // This keeps the arithmetic in range.
  const Nanos furthest = tick_ == Tick::kNanosecond ? kDusk : kYear10000;
  return std::abs(window) <= furthest / every_ && CanBeWritten(StartOf(window)) &&
         CanBeWritten(EndOf(window));
}

WindowGrid::Cover WindowGrid::CoverOf(Nanos time) const {
  const Nanos tick = TickAt(time) - origin_;
  const auto first = static_cast<int64_t>(FloorDivide(tick - size_, every_) + 1);
  const auto last = static_cast<int64_t>(FloorDivide(tick, every_));
  return {first, last, std::max(StartOf(last), EndOf(first - 1)),
          std::min(EndOf(first), StartOf(last + 1))};
}

}  // namespace sluice
