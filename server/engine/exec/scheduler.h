#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/status/status.h"
#include "base/budget.h"
#include "base/parallel.h"
#include "base/turns.h"
#include "engine/exec/file_window.h"
#include "engine/exec/lane.h"
#include "engine/output/results.h"
#include "steps/windows/sources.h"

namespace sluice {

// Runs the morsels of one stage after another on several threads, with the result of one.
//
// All methods are for the call's own thread, the *driver*. It and the *helpers*, which are tasks in
// the worker pool, claim morsels in order, and each runs its morsel in a lane of its own. What
// leaves the steps waits with the morsel until the driver *commits* it, again in order. If the
// stage has an ordered step, helpers stop before that, and committing runs the rest.
//
// A morsel *starts* through the steps once those before it have, since only then are its records'
// positions known. One that is decoded sooner is *parked* for whoever is free, so nobody waits for
// a thread that has lost its core.
class Scheduler {
 public:
  // How many lanes it may use.
  static size_t LanesFor(const Parallel& parallel) {
    return parallel.threads() == 1 ? 1 : parallel.threads() + 1;
  }

  // If `outlet` is the writer of `results`, helpers encode too. Otherwise that is null. What it and
  // its lanes hold is charged to the current budget.
  Scheduler(const LaneContext& context, const Parallel& parallel, Outlet& outlet, Results* results);
  // Waits for the helpers that are running.
  ~Scheduler();

  // Has positions go on after so many records. It comes before the first Add().
  void SkipRecords(int64_t records) { records_ = records; }
  // Has it tell `sources`, which must outlive it, whose records the ordered steps are getting.
  void set_sources(Sources* sources) { sources_ = sources; }
  // Queues the next part of the first stage's input, which comes from that one of the sources.
  absl::Status Add(Chunks chunks, size_t source);
  // The same for a window. Its decoder is the lanes' until nothing is queued.
  void Add(const FileWindow& window, size_t source);
  // Queues what `step` has gathered, which starts the next stage. Nothing else may be queued.
  void AddPartsOf(size_t step);

  bool empty() const { return morsels_.empty(); }
  // Whether it has enough to keep every thread busy.
  bool full() const;
  // Runs or commits one morsel. It must not be called after a failure.
  absl::Status Advance();

  // After a failure in `step`: has the later steps emit the earlier records that they have
  // buffered.
  absl::Status FlushAfter(size_t step);

  // Ends all work, and waits for the helpers that are running. It returns the number of the first
  // morsel that was not committed; what later ones did doesn't count.
  uint64_t Halt();

  // The rest is for when nothing is queued, or it has halted.

  // The driver's lane, for records that follow all so far and enter the stage that has `step`.
  Lane& LaneAt(size_t step);
  // Frees what is kept only for speed, unless the server has little in use.
  void Shrink();
  // So far. Its observations are not concluded.
  Counts TakeCounts();

 private:
  struct Morsel;
  struct Shared;
  using Lock = std::unique_lock<std::mutex>;

  void BeginStageAt(size_t step);
  Lane::Route DirectRoute() const {
    return {&outlet_, context_.steps.size(), stage_end_, sources_};
  }
  bool IsAllForDriver() const { return first_ordered_ == 0 && stage_begin_ == 0; }
  bool UsesJournals() const {
    return results_ == nullptr || first_ordered_ < context_.steps.size();
  }

  // These need the lock, and some release it for a while.
  void StartHelpers();
  Morsel* Claim(bool is_driver);
  bool TryStart(Morsel& morsel);
  bool Prepare(Morsel& morsel, Lane& lane, const Lane& runner, Lock& lock);
  void RunAhead(Morsel& morsel, bool is_driver, Lock& lock);
  absl::Status Commit(Lock& lock);

  absl::Status Run(Morsel& morsel, Lane& lane);
  void RunApart(Morsel& morsel, Lane& lane, bool is_driver);
  absl::Status ReadWindow(Morsel& morsel);
  absl::Status TurnToSourceOf(const Morsel& morsel);
  absl::Status HandOver(Morsel& morsel, bool is_driver);
  absl::Status Drain(Morsel& morsel);

  const LaneContext context_;
  const Parallel parallel_;
  Outlet& outlet_;
  Results* const results_;
  const Budget budget_ = Budget::Current();
  Sources* sources_ = nullptr;
  Charge queued_;
  Lane own_lane_;
  // What a commit met while the driver was in the middle of a later morsel.
  absl::Status failure_;

  // The stage is the steps from `stage_begin_` up to `stage_end_`.
  size_t stage_begin_ = 0;
  size_t stage_end_ = 0;
  // The number of steps, if it has none.
  size_t first_ordered_ = 0;

  // Windows go to their decoder in turn.
  Turns window_turns_;
  absl::Status window_failure_;

  // Its mutex guards the rest. Only the driver adds and removes morsels.
  const std::shared_ptr<Shared> shared_;
  std::condition_variable changed_;
  std::deque<std::unique_ptr<Morsel>> morsels_;
  uint64_t last_morsel_ = 0;
  int64_t records_ = 0;
  // How many of the first morsels have started, have been claimed, and may be claimed.
  size_t started_ = 0;
  size_t claimed_ = 0;
  size_t window_ = 1;
  std::vector<std::unique_ptr<Lane>> idle_lanes_;
  std::vector<std::unique_ptr<DecodedMorsel>> spare_morsels_;
  size_t lanes_ = 1;
  size_t helpers_ = 0;
  size_t running_ = 0;
  bool has_failed_ = false;
  bool is_closing_ = false;
};

}  // namespace sluice
