// Times to the nanosecond.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"

namespace sluice {

class TimeWriter;

// A length of time, or the time since 1970.
__extension__ using Nanos = __int128;

inline constexpr int64_t kNanosInSecond = 1'000'000'000;
inline constexpr int64_t kYear0 = -62'167'219'200;
inline constexpr int64_t kYear10000 = 253'402'300'800;

inline bool HasFourDigitYear(int64_t seconds) { return seconds >= kYear0 && seconds < kYear10000; }
inline bool CanBeWritten(Nanos time) {
  return time >= Nanos{kYear0} * kNanosInSecond && time < Nanos{kYear10000} * kNanosInSecond;
}

// The quotient, rounded down. `divisor` must be positive.
inline Nanos FloorDivide(Nanos dividend, Nanos divisor) {
  return (dividend < 0 ? dividend - (divisor - 1) : dividend) / divisor;
}

// A number of seconds, rounded down to the nanosecond.
struct Instant {
  // Null if it has more whole digits than any time.
  static std::optional<Instant> Parse(absl::string_view spelling);
  // From the digits before and after the point.
  static Instant From(bool negative, absl::string_view whole, absl::string_view fraction);
  static Instant Of(Nanos time);

  Nanos nanos() const { return Nanos{seconds} * kNanosInSecond + nanoseconds; }

  int64_t seconds = 0;
  int32_t nanoseconds = 0;
};

// Writes ISO 8601.
const TimeWriter& IsoWriter(bool is_utc);

}  // namespace sluice
