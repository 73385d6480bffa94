#pragma once

#include <cstdint>

#include "absl/time/time.h"
#include "steps/windows/event_time.h"

namespace sluice {

// The windows of one size, numbered from the one that starts in 1970. Immutable.
//
// It measures in *ticks*, which are nanoseconds, or days or months of its zone's calendar.
class WindowGrid {
 public:
  // The windows that hold a time, and the times that just those windows hold.
  struct Cover {
    bool Holds(Nanos time) const { return time >= from && time < until; }

    int64_t first = 0;
    int64_t last = 0;
    Nanos from = 0;
    Nanos until = 0;
  };

  // If `every` follows the calendar, `size` must too, and months go only with months. A null `zone`
  // is UTC; another must outlive this.
  WindowGrid(const Duration& size, const Duration& every, const absl::TimeZone* zone);

  Nanos StartOf(int64_t window) const { return TimeOf(origin_ + window * every_); }
  Nanos EndOf(int64_t window) const { return TimeOf(origin_ + window * every_ + size_); }
  // Whether any number is that of a window within the years 0 to 9999.
  bool HasWindow(int64_t window) const;
  Cover CoverOf(Nanos time) const;

 private:
  enum class Tick : uint8_t { kNanosecond, kDay, kMonth };

  Nanos TicksIn(const Duration& duration) const;
  Nanos TickAt(Nanos time) const;
  Nanos TimeOf(Nanos tick) const;

  const absl::TimeZone zone_;
  const Tick tick_;
  const Nanos size_;
  const Nanos every_;
  const Nanos origin_;
};

}  // namespace sluice
