// Event time: what records say of when they happened, and how far that has come.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "expr/expr.h"
#include "expr/instant.h"
#include "state/state_reader.h"
#include "state/state_writer.h"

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

// An ISO 8601 time, if `text` is one in the years 0 to 9999.
std::optional<Nanos> ParseEventTime(absl::string_view text);
// What `time` gives for `record`. Nothing if the evaluator failed.
std::optional<Nanos> ReadEventTime(const Expr& time, Value record, Evaluator& evaluator);

// The latest time that a step has seen. A lone time that is *far ahead* of it doesn't move it.
class Clock {
 public:
  // A time is far ahead by more than a day, or than the `window` if that is longer.
  explicit Clock(Nanos window = 0) : reach_(window > kNanosInDay ? window : kNanosInDay) {}

  // kDawn at first.
  Nanos now() const { return now_; }

  // Comes after the record has been handled.
  void See(Nanos time) {
    if (IsFarAhead(time)) [[unlikely]]
      return SeeFarAhead(time);
    now_ = time > now_ ? time : now_;
    far_ahead_.reset();
  }
  // Moves it to at least `time`, however far that is.
  void Advance(Nanos time);

  void Save(StateWriter& state) const;
  void Restore(StateReader& state);

 private:
  bool IsFarAhead(Nanos time) const { return time > now_ + reach_; }
  void SeeFarAhead(Nanos time);

  const Nanos reach_;
  Nanos now_ = kDawn;
  // The last record's time, if it is far ahead.
  std::optional<Nanos> far_ahead_;
};

}  // namespace sluice
