// What an Execution does with its steps' state at a checkpoint.

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "engine/exec/execution.h"
#include "engine/exec/saved_steps.h"
#include "steps/operators/quiet_output.h"

namespace sluice {

absl::Status Execution::ForEachWithState(Evaluator& evaluator, StateVisitor visit) {
  // Restored records stand between those that have come and those that will.
  evaluator.observations().set_morsel(scheduler_.LaneAt(0).evaluator().observations().morsel());
  QuietOutput out(evaluator);
  size_t place = 0;
  for (size_t outer = 0; outer < operators_.size(); ++outer) {
    std::vector<Operator*> operators = {operators_[outer].get()};
    if (inner_steps_[outer] != nullptr) inner_steps_[outer]->ListOperators(operators);
    const std::vector<const PlannedStep*> steps = WithInnerSteps(context_.steps.subspan(outer, 1));
    const Budget::Scope scope(budgets_[outer]);
    for (size_t i = 0; i < steps.size(); ++i, ++place) {
      if (!steps[i]->traits.keeps_state()) continue;
      absl::Status status =
          CatchOutOfMemory([&] { return visit(*steps[i], *operators[i], place, out); });
      if (status.ok()) continue;
      Problem problem = ProblemOf(status);
      if (problem.kind == ProblemKind::kNone) return status;
      problem.step = steps[i]->label;
      context_.bindings.secrets.Hide(problem.message);
      return Failure(problem);
    }
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> Execution::DigestOfTable(const PlannedStep& step,
                                                     Evaluator& evaluator) {
  const auto found = tracked_.find(&step);
  if (found == tracked_.end()) return "";
  TrackedTable& table = found->second;
  if (table.digest.empty()) {
    ASSIGN_OR_RETURN(table.digest, DigestOf(*table.rows, evaluator));
  }
  return table.digest;
}

absl::Status Execution::PreviewTotals(const StateTools& tools) {
  return ForEachWithState(tools.evaluator,
                          [&](const PlannedStep& /*step*/, Operator& own, size_t /*place*/,
                              Output& out) { return own.PreviewTotals(tools, out); });
}

absl::Status Execution::Save(StateWriter& state) {
  const auto save = [&](const PlannedStep& step, Operator& own, size_t /*place*/, Output& out) {
    ASSIGN_OR_RETURN(const std::string digest, DigestOfTable(step, state.evaluator()));
    state.WriteBytes(digest);
    return own.Save(state, out);
  };
  return ForEachWithState(state.evaluator(), save);
}

absl::Status Execution::Restore(StateReader& state) {
  const std::vector<StepCounts*> ledgers = WithInner(std::span(past_.steps));
  const auto restore = [&](const PlannedStep& step, Operator& own, size_t place, Output& out) {
    ASSIGN_OR_RETURN(const std::string digest, DigestOfTable(step, state.evaluator()));
    const Arena::Scope scope(state.arena());
    const bool has_same_table = state.ReadBytes() == digest;
    if (state.Require(has_same_table || !digest.empty(), "a table that the step lacks") &&
        !has_same_table) {
      return Failure(ProblemKind::kInput,
                     absl::StrCat("the state keeps track of the rows of the table ",
                                  Code(*step.traits.tables.front()),
                                  ", which had other rows when it was saved"));
    }
    RETURN_IF_ERROR(own.Restore(state, out));
    state.Require(own.restored_inputs() == ledgers[place]->held(), "a ledger that doesn't balance");
    return state.status();
  };
  return ForEachWithState(state.evaluator(), restore);
}

absl::Status Execution::TakeUpTables() {
  const auto matches_rows = [](const PlannedStep* step) { return step->traits.index.has_value(); };
  Lane& lane = scheduler_.LaneAt(0);
  for (size_t step = 0; step < operators_.size(); ++step) {
    if (context_.steps[step].traits.state == StepTraits::State::kNone &&
        std::ranges::any_of(WithInnerSteps(context_.steps.subspan(step, 1)), matches_rows))
      RETURN_IF_ERROR(lane.Start(step));
  }
  return absl::OkStatus();
}

}  // namespace sluice
