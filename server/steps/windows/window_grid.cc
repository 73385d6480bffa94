#include "steps/windows/window_grid.h"

#include <algorithm>

#include "absl/time/civil_time.h"

namespace sluice {
namespace {

Nanos FloorTo(Nanos number, Nanos multiple) { return FloorDivide(number, multiple) * multiple; }

Nanos MarksIn(const Duration& duration) {
  return duration.unit == Duration::Unit::kMonth ? duration.count : duration.nanos;
}

}  // namespace

WindowGrid::WindowGrid(const Duration& size, const Duration& every, const Zone* zone)
    : zone_(zone == nullptr ? absl::UTCTimeZone() : zone->rules()),
      spacing_(SpacingOf(every, zone)),
      is_by_calendar_(every.unit != Duration::Unit::kFixed),
      longest_size_(size.nanos),
      size_(MarksIn(size)),
      every_(MarksIn(every)),
      // 1970 began on a Thursday.
      origin_(every.unit == Duration::Unit::kWeek ? -3 * kNanosInDay : 0) {}

WindowGrid::Spacing WindowGrid::SpacingOf(const Duration& every, const Zone* zone) {
  if (every.unit == Duration::Unit::kMonth) return Spacing::kMonths;
  if (every.unit != Duration::Unit::kFixed) return Spacing::kLocalTime;
  if (zone == nullptr || kNanosInDay % every.nanos != 0) return Spacing::kEven;
  return every.nanos <= kNanosInDay / 24 ? Spacing::kWithinHour : Spacing::kLocalTime;
}

Nanos WindowGrid::OffsetAt(Nanos time) const {
  return Nanos{zone_.At(absl::FromUnixSeconds(Instant::Of(time).seconds)).offset} * kNanosInSecond;
}

std::optional<Nanos> WindowGrid::FindChange(Nanos from, Nanos to) const {
  const Nanos offset = OffsetAt(from);
  if (OffsetAt(to) == offset) return std::nullopt;
  // Clocks change on whole seconds.
  from = FloorTo(from, kNanosInSecond);
  to = FloorTo(to, kNanosInSecond);
  while (to - from > kNanosInSecond) {
    const Nanos middle = from + FloorTo((to - from) / 2, kNanosInSecond);
    (OffsetAt(middle) == offset ? from : to) = middle;
  }
  return to;
}

Nanos WindowGrid::MarkOfStartAt(Nanos time) const {
  const Nanos local = time + OffsetAt(time);
  const absl::CivilMonth month(absl::CivilSecond(1970) + Instant::Of(local).seconds);
  const Nanos now = spacing_ == Spacing::kMonths ? month - absl::CivilMonth(1970) : local;
  Nanos mark = origin_ + FloorTo(now - origin_, every_);
  // Clocks that go back across a start show the time before it once more.
  while (TimeOf(mark + every_) <= time) mark += every_;
  return mark;
}

// The first moment at which clocks show that time, or a later one.
Nanos WindowGrid::TimeOf(Nanos mark) const {
  const Instant local = spacing_ == Spacing::kMonths ? Instant() : Instant::Of(mark);
  const absl::CivilSecond civil =
      spacing_ == Spacing::kMonths
          ? absl::CivilSecond(absl::CivilMonth(1970) + static_cast<int64_t>(mark))
          : absl::CivilSecond(1970) + local.seconds;
  return Nanos{absl::ToUnixSeconds(absl::FromCivil(civil, zone_))} * kNanosInSecond +
         local.nanoseconds;
}

Nanos WindowGrid::StartAt(Nanos time) const {
  const Spacing spacing = SpacingAt(time);
  if (spacing == Spacing::kEven) return FloorTo(time, every_);
  if (spacing != Spacing::kWithinHour) return std::max(TimeOf(MarkOfStartAt(time)), even_until_);
  const Nanos offset = OffsetAt(time);
  const Nanos start = FloorTo(time + offset, every_) - offset;
  return std::max(FindChange(start, time).value_or(start), even_until_);
}

Nanos WindowGrid::NextStart(Nanos start) const {
  const Spacing spacing = SpacingAt(start);
  if (spacing == Spacing::kEven) return start + every_;
  if (spacing != Spacing::kWithinHour) return TimeOf(MarkOfStartAt(start) + every_);
  const Nanos offset = OffsetAt(start);
  const Nanos next = FloorTo(start + offset, every_) + every_ - offset;
  return FindChange(start, next).value_or(next);
}

Nanos WindowGrid::EndOf(Nanos start) const {
  if (size_ == every_) return NextStart(start);
  if (SpacingAt(start) <= Spacing::kWithinHour) return start + size_;
  // The first after those of version 1 starts between marks, and must not end before they do.
  return TimeOf((start == even_until_ ? start + OffsetAt(start) : MarkOfStartAt(start)) + size_);
}

WindowGrid::Cover WindowGrid::CoverOf(Nanos time) const {
  const Nanos last = StartAt(time);
  if (size_ == every_) return {last, last, last, NextStart(last)};
  Nanos before_first = StartAt(time - longest_size_);
  while (EndOf(before_first) > time) before_first = StartAt(before_first - 1);
  Nanos first = NextStart(before_first);
  while (EndOf(first) <= time) first = NextStart(before_first = first);
  return {first, last, std::max(last, EndOf(before_first)),
          std::min(EndOf(first), NextStart(last))};
}

std::optional<Nanos> WindowGrid::StartInVersion1(int64_t number) const {
  // This keeps the arithmetic in range.
  const Nanos most =
      Nanos{kYear10000} * (spacing_ == Spacing::kMonths ? 1 : kNanosInSecond) / every_;
  if (number > most || number < -most) return std::nullopt;
  const Nanos start = is_by_calendar_ ? TimeOf(origin_ + number * every_) : number * every_;
  return CanBeWritten(start) ? std::optional(start) : std::nullopt;
}

void WindowGrid::KeepVersion1Until(Nanos time) {
  if (!is_by_calendar_ && spacing_ != Spacing::kEven && CanBeWritten(time))
    even_until_ = std::max(even_until_, FloorTo(time, every_) + every_);
}

}  // namespace sluice
