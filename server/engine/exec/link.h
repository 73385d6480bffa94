#pragma once

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "base/cancellation.h"
#include "engine/exec/counts.h"
#include "engine/exec/stopwatch.h"
#include "steps/output.h"

namespace sluice {

// An Output that keeps one step's counts in one lane. Its subclasses know where the records go.
class Link : public Output {
 public:
  uint64_t results() const { return results_; }
  // For records that it has passed on in a batch.
  void CountPassed(uint64_t records) {
    Count(Fate::kUsed, records);
    results_ += records;
  }
  Stopwatch::Clock::duration* time() { return &time_; }

  // All but its inputs.
  void AddCountsTo(StepCounts& counts) const;

 protected:
  // It keeps the first `trace` results.
  Link(Evaluator& evaluator, size_t lane, const Cancellation& cancellation, size_t trace)
      : Output(evaluator, lane),
        limits_(evaluator.limits()),
        cancellation_(cancellation),
        trace_size_(trace) {}

  // Counts a result. If this is false, Inspect() says whether that may go on.
  bool CountResult(Value result) {
    return ++results_ > trace_size_ && result.json_size() <= limits_.max_record &&
           result.depth() <= limits_.max_depth && !cancellation_.cancelled();
  }
  [[gnu::cold]] absl::Status Inspect(Value result);

 private:
  const Limits& limits_;
  const Cancellation& cancellation_;
  size_t trace_size_;
  uint64_t results_ = 0;
  Stopwatch::Clock::duration time_{};
  std::vector<StepCounts::Traced> trace_;
};

}  // namespace sluice
