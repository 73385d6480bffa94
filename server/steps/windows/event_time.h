// Event time: what records say of when they happened, and lengths of such time.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "absl/time/time.h"
#include "expr/expr.h"
#include "expr/time/instant.h"
#include "expr/time/zone.h"

namespace sluice {

class StepBuilder;

inline constexpr Nanos kNanosInDay = Nanos{86'400} * kNanosInSecond;
// These lie outside all times, and stay there when a duration is added.
inline constexpr Nanos kDawn = -(Nanos{1} << 100);
inline constexpr Nanos kDusk = Nanos{1} << 100;

// A length of time as a pipeline spells it, such as `10s`.
struct Duration {
  enum class Unit : uint8_t { kFixed, kDay, kWeek, kMonth };
  enum class Use : uint8_t { kDelay, kLength, kCalendarLength };

  // `source` is the `field` of the builder's step. Only a delay may be zero, and only a calendar
  // length may be in months.
  static Duration Compile(const std::string& source, absl::string_view field, Use use,
                          StepBuilder& builder);

  // Where a day has 24 hours, and a month 31 days.
  Nanos nanos = kNanosInSecond;
  Unit unit = Unit::kFixed;
  // How many of the unit, unless that is fixed.
  int64_t count = 1;
};

// In these, a text without an offset is in `zone`, or in UTC if that is null.
// An ISO 8601 time, if `text` is one in the years 0 to 9999.
std::optional<Nanos> ParseEventTime(absl::string_view text, const Zone* zone = nullptr);
// What `time` gives for `record`. Nothing if the evaluator failed.
std::optional<Nanos> ReadEventTime(const Expr& time, Value record, Evaluator& evaluator,
                                   const Zone* zone = nullptr);

// A time in the years 0 to 9999 as ISO 8601, in UTC.
std::string FormatEventTime(Nanos time);

}  // namespace sluice
