#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "expr/evaluator.h"

namespace sluice {

inline constexpr int64_t kSecondsInDay = 86'400;

// A *wall* time counts seconds as if the zone's clocks were UTC's. abseil would count its way
// through the years and months one by one.
inline int64_t MidnightOf(std::chrono::year_month_day date) {
  return std::chrono::sys_days(date).time_since_epoch().count() * kSecondsInDay;
}
inline std::chrono::year_month_day DateOf(int64_t wall) {
  return std::chrono::floor<std::chrono::days>(
      std::chrono::sys_seconds(std::chrono::seconds(wall)));
}
absl::CivilSecond CivilOf(int64_t wall);

// A time zone. Its times are seconds since 1970.
class Zone final : public Prepared {
 public:
  // How clocks are set from one change to the next.
  struct Period {
    int64_t start;
    int offset;
    const char* name;
  };

  // When clocks show a wall time: by their offset before the nearest change, and after it.
  struct Instants {
    int64_t before;
    int64_t after;
    // The first instant at which they show it or have skipped it.
    int64_t first;
  };

  // By its IANA name. An error is a FaultAt().
  static absl::StatusOr<std::unique_ptr<const Zone>> Named(absl::string_view name);
  explicit Zone(absl::TimeZone rules);

  // Null for UTC, which needs none.
  const Zone* OrNull() const { return rules_ == absl::UTCTimeZone() ? nullptr : this; }
  const absl::TimeZone& rules() const { return rules_; }
  size_t bytes() const override { return periods_.capacity() * sizeof(Period); }

  // Its start means nothing.
  Period PeriodAt(int64_t time) const;
  Instants InstantsAt(int64_t wall) const;

 private:
  // Null outside those that are listed.
  const Period* Find(int64_t time) const;

  absl::TimeZone rules_;
  // Those of the usual years, and one that only ends them.
  std::vector<Period> periods_;
};

// When clocks in `zone`, or in UTC if that is null, show a wall time. Where clocks change, the
// offset before the change counts.
inline int64_t SecondsAt(int64_t wall, const Zone* zone) {
  return zone == nullptr ? wall : zone->InstantsAt(wall).before;
}

}  // namespace sluice
