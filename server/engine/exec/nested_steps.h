#pragma once

#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "engine/exec/counts.h"
#include "engine/plan/plan.h"
#include "steps/step.h"

namespace sluice {

// Runs the steps inside an `each`, for one data set.
//
// A step that keeps nothing between records has one operator, which all lanes share, so an element
// costs it what a record would. Any other gets an operator of its own for each array.
//
// Its ledgers tell of the elements of all arrays. When a record fails, every element of it that has
// reached a step counts there as rejected.
class NestedSteps final : public InnerSteps {
 public:
  // `context` is that of the step around them. Each keeps its first `trace` results.
  NestedSteps(std::span<const PlannedStep> steps, const StepContext& context, size_t trace,
              bool is_outermost = true);
  ~NestedSteps() override;

  absl::Status Start(Output& out) override;
  Value Run(Record parent, Value array, absl::string_view code, Output& out) override;
  absl::Status Settle(Record parent, bool has_succeeded, Output& out) override;
  absl::Status Finish(Output& out) override;

  // Appends the operator for each of WithInnerSteps(), which is null if each array has its own.
  void ListOperators(std::vector<Operator*>& operators) const;
  // So far. No lane may be running.
  std::vector<StepCounts> TakeCounts() const;

 private:
  class Chain;

  // What the lanes share of one step.
  struct Shared {
    Budget budget;
    std::unique_ptr<NestedSteps> inner;
    // Null if each array has its own.
    std::unique_ptr<Operator> for_all;
  };

  Chain& ChainOf(const Output& out);
  // Enters the lane's last record of the outermost step in the ledgers and tallies.
  absl::Status Account(bool has_succeeded, size_t lane);
  StepContext ContextOf(size_t step, Findings& findings, size_t lanes) const;

  const std::span<const PlannedStep> steps_;
  const StepContext context_;
  const size_t trace_;
  const bool is_outermost_;
  std::vector<Shared> shared_;
  std::vector<std::unique_ptr<Chain>> chains_;  // By lane.
};

}  // namespace sluice
