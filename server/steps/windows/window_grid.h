#pragma once

#include <cstdint>
#include <optional>

#include "absl/time/time.h"
#include "expr/time/zone.h"
#include "steps/windows/event_time.h"

namespace sluice {

// The windows of one size, each of which is known by its start. A later one never ends earlier.
class WindowGrid {
 public:
  // The windows that hold a time, and the times that just those windows hold.
  struct Cover {
    bool Holds(Nanos time) const { return time >= from && time < until; }

    Nanos first = 0;
    Nanos last = 0;
    Nanos from = 0;
    Nanos until = 0;
  };

  // If `every` follows the calendar, `size` must too, and months go only with months. A null `zone`
  // is UTC.
  WindowGrid(const Duration& size, const Duration& every, const Zone* zone);

  Cover CoverOf(Nanos time) const;
  // Of the last window that starts at `time` or before.
  Nanos StartAt(Nanos time) const;
  Nanos NextStart(Nanos start) const;
  Nanos EndOf(Nanos start) const;

  // Version 1 of the saved state numbers the windows, and only those of the calendar follow a zone.
  // This gives the start of such a window, unless it lies outside the years 0 to 9999.
  std::optional<Nanos> StartInVersion1(int64_t number) const;
  // Has the windows that start at `time` or before keep the bounds of that version.
  void KeepVersion1Until(Nanos time);
  // Of the last of those, or a time before all others.
  Nanos last_start_in_version1() const { return even_until_ - every_; }

 private:
  enum class Spacing : uint8_t {
    kEven,  // From 1970 in UTC.
    // By the zone's clocks, and also wherever those change, so a repeated hour has its own windows.
    kWithinHour,
    kLocalTime,
    kMonths,
  };

  static Spacing SpacingOf(const Duration& every, const Zone* zone);
  Spacing SpacingAt(Nanos time) const { return time < even_until_ ? Spacing::kEven : spacing_; }

  Nanos OffsetAt(Nanos time) const;
  // The first moment after `from`, and up to `to`, that has another offset, if `to` has.
  std::optional<Nanos> FindChange(Nanos from, Nanos to) const;

  // For the last two spacings. A *mark* is a local time in nanoseconds, or a month, since 1970.
  Nanos MarkOfStartAt(Nanos time) const;
  Nanos TimeOf(Nanos mark) const;

  absl::TimeZone zone_;
  Spacing spacing_;
  bool is_by_calendar_;
  Nanos longest_size_;
  // In marks.
  Nanos size_;
  Nanos every_;
  Nanos origin_;
  Nanos even_until_ = kDawn;
};

}  // namespace sluice
