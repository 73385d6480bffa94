#include "engine/run.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "engine/report.h"

namespace sluice {

Run::Run(const RunContext& context, std::span<const PlannedStep> planned, Table* table)
    : context_(context),
      planned_(planned),
      table_(table),
      steps_(NewSteps()),
      lane_(course()),
      queue_(course(), context.engine.workers(), context.engine.threads(),
             context.engine.memory()) {
  lane_.set_outlet(*this);
}

std::vector<std::unique_ptr<Step>> Run::NewSteps() {
  Engine& engine = context_.engine;
  const uint64_t records_before = shard() == nullptr ? 0 : shard()->settings().records_before();
  std::vector<std::unique_ptr<Step>> steps;
  for (const PlannedStep& planned : planned_) {
    const Resources resources{engine.limits(), context_.cancellation,
                              budgets_.emplace_back(&context_.budget), engine.disk()};
    steps.push_back(planned.plan->NewStep(
        {resources, context_.tables, context_.findings, engine.scripts(), records_before}));
  }
  return steps;
}

Course Run::course() const {
  return {context_.plan,         planned_,        steps_,        context_.engine.limits(),
          context_.cancellation, context_.params, context_.trace};
}

absl::Status Run::Start() {
  const size_t scripts = std::ranges::count_if(
      planned_, [](const PlannedStep& step) { return step.traits.has_script; });
  ASSIGN_OR_RETURN(workers_, context_.engine.scripts().Reserve(scripts, context_.cancellation));
  for (size_t step = 0; step < steps_.size(); ++step) RETURN_IF_ERROR(Explained(lane_.Start(step)));
  return absl::OkStatus();
}

absl::Status Run::Finish(StepReports& steps, v1::Report& report) {
  while (!queue_.empty()) RETURN_IF_ERROR(Advance());
  for (size_t step = 0; step < steps_.size(); ++step) {
    RETURN_IF_ERROR(Explained(lane_.CatchUp(step)));
    if (shard() != nullptr) shard()->set_phase(Shard::Phase::kFinishing);
    RETURN_IF_ERROR(Explained(lane_.Finish(step)));
    ReportLogs(planned_[step], std::exchange(context_.findings.logs, {}), report);
    // Later steps can use its memory.
    steps_[step].reset();
  }
  workers_ = nullptr;
  const Counts counts = lane_.TakeCounts();
  records_ = counts.records;
  for (size_t step = 0; step < steps_.size(); ++step) {
    RETURN_IF_ERROR(ReportStep(planned_[step], counts.steps[step], budgets_[step], *steps.Add()));
    if (shard() == nullptr) {
      ReportProbes(context_.plan, planned_[step], counts.observations.entries(), report);
    } else {
      ReportSightings(planned_[step], counts.observations, report);
    }
    ReportWarnings(planned_[step], counts.steps[step].warnings, report);
  }
  return absl::OkStatus();
}

absl::Status Run::OnResult(Row row) {
  return table_ != nullptr ? table_->Add(row.record.Json(evaluator().arena()))
                           : context_.results.Add(OutputId::kNone, row, evaluator());
}

absl::Status Run::OnResultJson(absl::string_view json, int64_t position) {
  return table_ != nullptr ? table_->Add(json)
                           : context_.results.AddJson(json, position, evaluator());
}

// Later steps may still hold earlier records. Whatever those add to an output, or whatever error
// they meet, must come first.

absl::Status Run::OnNamed(size_t step, OutputId output, Row row) {
  const auto shares = [&](const PlannedStep& later) {
    return std::ranges::count(later.traits.outputs, output) > 0;
  };
  if (std::ranges::any_of(planned_.subspan(step + 1), shares))
    RETURN_IF_ERROR(CatchUpFrom(step + 1));
  return context_.results.Add(output, row, evaluator());
}

absl::Status Run::OnRejected(size_t step, Row row, absl::string_view cause) {
  RETURN_IF_ERROR(CatchUpFrom(step + 1));
  return context_.results.Reject(planned_[step].label, row, cause, evaluator().arena());
}

absl::Status Run::OnBadRecord(const BadRecord& bad, int64_t position) {
  RETURN_IF_ERROR(CatchUpFrom(0));
  return context_.results.Reject(bad, position, evaluator().arena());
}

void Run::OnStandAt(int64_t position) {
  if (shard() != nullptr) shard()->StandAt(position);
}

absl::Status Run::CatchUpFrom(size_t step) {
  for (; step < steps_.size(); ++step) {
    if (planned_[step].traits.sequential) RETURN_IF_ERROR(lane_.CatchUp(step));
  }
  return absl::OkStatus();
}

absl::Status Run::Explained(absl::Status status) {
  if (status.ok()) return status;
  Problem problem = ProblemOf(status);
  if (problem.kind == ProblemKind::kNone || problem.step.empty()) return status;
  if (shard() != nullptr) problem.position = shard()->Position(problem.position);
  const std::span<const PlannedStep> steps = table_ == nullptr ? context_.plan.steps : planned_;
  const auto step = std::ranges::find(steps, problem.step, &PlannedStep::label);
  std::string place = step == steps.end() ? problem.step : step->phrase;
  if (problem.position > 0) absl::StrAppend(&place, ", position ", problem.position);
  if (problem.position < 0) absl::StrAppend(&place, ", table row ", -problem.position);
  problem.message = absl::StrCat(place, ": ", problem.message);
  return Failure(problem);
}

}  // namespace sluice
