#include "steps/windows/source_clock.h"

#include <utility>

namespace sluice {

void SourceClock::BeginPeriod() {
  const bool is_next = now_ < period_start_ + 2 * max_ahead_;
  in_period_before_ = is_next ? in_period_ : 0;
  in_period_ = 0;
  period_start_ = is_next ? period_start_ + max_ahead_ : now_;
}

void SourceClock::SeeAhead(Nanos time) {
  AddToRun(time);
  FollowRunIfDue();
}

void SourceClock::AddToRun(Nanos time) {
  run_varies_ = !run_.empty() && (run_varies_ || time != run_.front());
  if (run_varies_ || run_.size() < kLongestRun) run_.push_back(time);
}

void SourceClock::TestRunAgain() {
  for (const Nanos time : std::exchange(run_, Vector<Nanos>())) {
    if (IsAhead(time)) {
      AddToRun(time);
    } else {
      run_.clear();
      Accept(time);
    }
  }
}

void SourceClock::FollowRunIfDue() {
  while (!run_.empty() && run_varies_ &&
         run_.size() >= std::min(std::max(in_period_, in_period_before_), kLongestRun)) {
    MoveTo(std::ranges::min(run_));
    TestRunAgain();
  }
}

void SourceClock::Advance(Nanos time) {
  if (time <= now_) return;
  // The records' pace is what it was, so as many wrong stamps can be told from the others.
  now_ = time;
  if (now_ >= period_start_ + max_ahead_) {
    in_period_before_ = in_period_ > 0 ? std::exchange(in_period_, 0) : in_period_before_;
    period_start_ = now_;
  }
  TestRunAgain();
  FollowRunIfDue();
}

void SourceClock::Save(StateWriter& state) const {
  SaveClockTime(now_, state);
  SaveClockTime(period_start_, state);
  state.WriteNumber(in_period_);
  state.WriteNumber(in_period_before_);
  state.WriteNumber(run_.size());
  for (const Nanos time : run_) state.WriteTime(time);
}

void SourceClock::Restore(StateReader& state) {
  now_ = RestoreClockTime(state);
  if (state.version() == 1) {
    period_start_ = now_;
    if (state.ReadFlag()) AddToRun(state.ReadTime());
    return;
  }
  period_start_ = RestoreClockTime(state);
  state.Require(period_start_ <= now_, "a period that is ahead of its clock");
  in_period_ = state.ReadNumber();
  in_period_before_ = state.ReadNumber();
  for (uint64_t left = state.ReadNumber(kLongestRun); left > 0; --left) AddToRun(state.ReadTime());
}

void SaveClockTime(Nanos time, StateWriter& state) {
  state.WriteFlag(CanBeWritten(time));
  if (CanBeWritten(time)) state.WriteTime(time);
}

Nanos RestoreClockTime(StateReader& state) { return state.ReadFlag() ? state.ReadTime() : kDawn; }

}  // namespace sluice
