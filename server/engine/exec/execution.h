#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "engine/exec/counts.h"
#include "engine/exec/nested_steps.h"
#include "engine/exec/scheduler.h"
#include "engine/plan/plan.h"
#include "expr/bindings.h"
#include "script/pool.h"
#include "sluice/v1/problem.pb.h"
#include "sluice/v1/report.pb.h"

namespace sluice {

// One input going through one list of steps: the main input, or a table that is being derived.
// Used by one thread at a time. After a failure it can only be asked for its trace, and destroyed.
//
// A failure has its step's label and its position in its Problem. Explain() adds them to its
// message.
class Execution {
 public:
  // All that it refers to must outlive the execution.
  struct Context {
    const Plan& plan;
    std::span<const PlannedStep> steps;
    const Bindings& bindings;
    // Each step gets a child of its budget.
    Resources resources;
    script::Pool& scripts;
    const Tables& tables;
    Findings& findings;
    LogTail& log_tail;
    // How many of each step's results to keep.
    size_t trace = 0;
    // As in StepContext.
    uint64_t records_before = 0;
    // It has the tables that have been derived.
    const v1::Report* report = nullptr;
    // What the steps had counted when the state was saved that they go on from, or null.
    const Counts* resumed = nullptr;
    // Null if the input has none.
    Sources* sources = nullptr;
  };

  // The last two are as for Scheduler.
  Execution(const Context& context, Outlet& outlet, Results* results);

  absl::Status Start();

  // Queues the next part of the input, which comes from that one of its sources.
  absl::Status Add(Chunks chunks, size_t source = 0) {
    return scheduler_.Add(std::move(chunks), source);
  }
  void Add(const FileWindow& window, size_t source) { scheduler_.Add(window, source); }
  bool has_work() const { return !scheduler_.empty(); }
  bool has_enough_work() const { return scheduler_.full(); }
  // Runs some of it.
  absl::Status Advance() { return Earliest(scheduler_.Advance()); }
  // Runs all of it, and has the steps emit what they have buffered.
  absl::Status Drain();
  // After that, frees what is kept only for speed.
  void Shrink() { scheduler_.Shrink(); }

  // Runs all of it, moves the steps' clocks to at least `clock`, and has them emit what is due.
  absl::Status Checkpoint(std::optional<Nanos> clock);
  // Adds the steps' clocks to their entries.
  void ReportClocks(v1::Report& report) const;
  // What the steps have counted so far, if nothing is queued.
  Counts Count();

  // These are in execution_state.cc. Restore() follows Start(), and the others a checkpoint.
  absl::Status PreviewTotals(const StateTools& tools);
  absl::Status Save(StateWriter& state);
  absl::Status Restore(StateReader& state);
  // Has the steps that keep no track of their tables' rows take those up as they now are.
  absl::Status TakeUpTables();

  // Ends the input.
  absl::StatusOr<Counts> Finish();

  // After a failure: stops, and adds what the steps have traced.
  void AddTraceTo(v1::Problem& lines);

 private:
  // The table whose rows a step keeps track of, and its digest once that has been needed.
  struct TrackedTable {
    std::shared_ptr<const Table> rows;
    std::string digest;
  };
  // Gets a step that keeps state, its operator, and its place in WithInnerSteps().
  using StateVisitor =
      absl::FunctionRef<absl::Status(const PlannedStep&, Operator&, size_t, Output&)>;

  std::vector<std::unique_ptr<Operator>> NewOperators();
  // What a checkpoint's `clock` comes to after `step`, which may hold earlier records back.
  absl::StatusOr<std::optional<Nanos>> ClockAfter(size_t step, std::optional<Nanos> clock);
  // Moves what the step has just logged into `past_`.
  void KeepLogs(size_t step);
  absl::Status ForEachWithState(Evaluator& evaluator, StateVisitor visit);
  // Empty unless the step keeps track of a table.
  absl::StatusOr<std::string> DigestOfTable(const PlannedStep& step, Evaluator& evaluator);
  absl::Status RunQueued();
  // What it is to fail with if the step emits anything at its end.
  absl::Status VetoOn(size_t step);
  // A step's failure gives way to any that later steps meet in the records before it, which they
  // may have buffered. So neither it nor the results before it depend on timing.
  absl::Status Earliest(absl::Status status);

  const Context context_;
  script::Pool::Reservation workers_;
  // What the lanes don't count, or no longer: a resumed state, logs, and steps that have finished.
  Counts past_;
  std::map<const PlannedStep*, TrackedTable> tracked_;
  std::vector<Budget> budgets_;
  // Null for a step that has none.
  std::vector<std::unique_ptr<NestedSteps>> inner_steps_;
  std::vector<std::unique_ptr<Operator>> operators_;
  Scheduler scheduler_;
};

// Puts the step and the position of a failure of `plan` into its message.
absl::Status Explain(const absl::Status& status, const Plan& plan);

}  // namespace sluice
