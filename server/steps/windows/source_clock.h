#pragma once

#include <algorithm>
#include <cstdint>

#include "base/budget.h"
#include "state/state_reader.h"
#include "state/state_writer.h"
#include "steps/windows/event_time.h"

namespace sluice {

// How far the event time of one stream of records has come.
//
// A record is *ahead* if there is no clock yet, or it is more than `max_ahead` past it. That may be
// a wrong stamp, so it doesn't move the clock. The clock follows such records only once they have
// replaced the others: as many in a row as the stream lately had in `max_ahead`, and not all with
// one time.
class SourceClock {
 public:
  explicit SourceClock(Nanos max_ahead) : max_ahead_(max_ahead) {}

  // kDawn at first.
  Nanos now() const { return now_; }

  void See(Nanos time) {
    if (IsAhead(time)) [[unlikely]]
      return SeeAhead(time);
    run_.clear();
    Accept(time);
  }
  // Moves it to at least `time`, however far that is.
  void Advance(Nanos time);

  void Save(StateWriter& state) const;
  void Restore(StateReader& state);

 private:
  // The clock follows a run of this length, however busy the stream was.
  static constexpr uint64_t kLongestRun = 1000;

  bool IsAhead(Nanos time) const { return time > now_ + max_ahead_; }
  void Accept(Nanos time) {
    MoveTo(time);
    ++in_period_;
  }
  void MoveTo(Nanos time) {
    now_ = std::max(now_, time);
    if (now_ >= period_start_ + max_ahead_) [[unlikely]]
      BeginPeriod();
  }
  void BeginPeriod();
  void SeeAhead(Nanos time);
  void AddToRun(Nanos time);
  void TestRunAgain();
  void FollowRunIfDue();

  Nanos max_ahead_;
  Nanos now_ = kDawn;
  // Records are counted in periods of `max_ahead`: the one that holds the clock, and the one
  // before.
  Nanos period_start_ = kDawn;
  uint64_t in_period_ = 0;
  uint64_t in_period_before_ = 0;
  // The times of the last records, as long as all are ahead.
  Vector<Nanos> run_;
  bool run_varies_ = false;
};

// For a time that may be before the year 0, which is then read as kDawn.
void SaveClockTime(Nanos time, StateWriter& state);
Nanos RestoreClockTime(StateReader& state);

}  // namespace sluice
