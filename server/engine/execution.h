#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "engine/counts.h"
#include "engine/nested_steps.h"
#include "engine/plan.h"
#include "engine/scheduler.h"
#include "engine/secrets.h"
#include "script/pool.h"

namespace sluice {

// One input going through one list of steps: the main input, or a table that is being derived.
// Used by one thread at a time. After a failure it can only be destroyed.
//
// A failure has its step's label and its position in its Problem. Explain() adds them to its
// message.
class Execution {
 public:
  // All that it refers to must outlive the execution.
  struct Context {
    const Plan& plan;
    std::span<const PlannedStep> steps;
    std::span<const Value> params;
    // Each step gets a child of its budget.
    Resources resources;
    script::Pool& scripts;
    const Tables& tables;
    Findings& findings;
    // How many of each step's results to keep.
    size_t trace = 0;
    // As in StepContext.
    uint64_t records_before = 0;
  };

  // The last two are as for Scheduler.
  Execution(const Context& context, Outlet& outlet, Results* results);

  absl::Status Start();

  // Queues the next part of the input.
  absl::Status Add(Chunks chunks) { return scheduler_.Add(std::move(chunks)); }
  bool has_work() const { return !scheduler_.empty(); }
  bool has_enough_work() const { return scheduler_.full(); }
  // Runs some of it.
  absl::Status Advance() { return Earliest(scheduler_.Advance()); }
  // Runs all of it, and has the steps emit what they have buffered.
  absl::Status Drain();
  // After that, frees what is kept only for speed.
  void Shrink() { scheduler_.Shrink(); }

  // Ends the input.
  absl::StatusOr<Counts> Finish();

 private:
  std::vector<std::unique_ptr<Operator>> NewOperators();
  absl::Status RunQueued();
  // A step's failure gives way to any that later steps meet in the records before it, which they
  // may have buffered. So neither it nor the results before it depend on timing.
  absl::Status Earliest(absl::Status status);

  const Context context_;
  script::Pool::Reservation workers_;
  const Secrets secrets_;
  std::vector<Budget> budgets_;
  // Null for a step that has none.
  std::vector<std::unique_ptr<NestedSteps>> inner_steps_;
  std::vector<std::unique_ptr<Operator>> operators_;
  Scheduler scheduler_;
};

// Puts the step and the position of a failure of `plan` into its message.
absl::Status Explain(const absl::Status& status, const Plan& plan);

}  // namespace sluice
