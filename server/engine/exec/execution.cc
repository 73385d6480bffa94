#include "engine/exec/execution.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "engine/exec/last_lines.h"
#include "engine/exec/rejects.h"
#include "engine/output/failure_notes.h"
#include "steps/windows/clock.h"

namespace sluice {

Execution::Execution(const Context& context, Outlet& outlet, Results* results)
    : context_(context),
      past_(context.resumed != nullptr ? *context.resumed : NoCounts(context.plan, context.steps)),
      operators_(NewOperators()),
      scheduler_({context.plan, context.steps, operators_, context.resources.limits,
                  context.resources.cancellation, context.bindings, context.trace},
                 context.resources.parallel, outlet, results) {
  scheduler_.SkipRecords(past_.records);
  if (std::ranges::any_of(operators_, &Operator::clock)) scheduler_.set_sources(context.sources);
}

std::vector<std::unique_ptr<Operator>> Execution::NewOperators() {
  std::vector<std::unique_ptr<Operator>> operators;
  Sources* sources = context_.sources;
  for (const PlannedStep& step : context_.steps) {
    Resources resources = context_.resources;
    resources.budget = budgets_.emplace_back(context_.resources.budget.NewChild());
    const Budget::Scope scope(resources.budget);
    // The step that drops the rest may run in another call.
    const uint64_t wanted = &step == &context_.steps.back()
                                ? UINT64_MAX
                                : std::max<uint64_t>(step.results_wanted, context_.trace);
    StepContext context{resources,
                        context_.tables,
                        context_.findings,
                        context_.scripts,
                        step.later_reads,
                        wanted,
                        context_.records_before + past_.steps[operators.size()].in,
                        Scheduler::LanesFor(resources.parallel)};
    context.log_tail = &context_.log_tail;
    context.label = step.label;
    std::unique_ptr<NestedSteps>& inner = inner_steps_.emplace_back();
    if (!step.inner.empty())
      inner = std::make_unique<NestedSteps>(step.inner, context, context_.trace);
    context.inner = inner.get();
    context.sources = sources;
    if (step.traits.regroups || step.traits.gathers) sources = nullptr;
    if (step.traits.keeps_state() && !step.traits.tables.empty())
      tracked_[&step].rows = context_.tables.at(*step.traits.tables.front());
    operators.push_back(step.plan->NewOperator(context));
  }
  return operators;
}

absl::Status Execution::Start() {
  const size_t scripts =
      std::ranges::count_if(WithInnerSteps(context_.steps),
                            [](const PlannedStep* step) { return step->traits.has_script; });
  ASSIGN_OR_RETURN(workers_, context_.scripts.Reserve(scripts, context_.resources.cancellation));
  Lane& lane = scheduler_.LaneAt(0);
  for (size_t step = 0; step < operators_.size(); ++step) RETURN_IF_ERROR(lane.Start(step));
  return absl::OkStatus();
}

absl::Status Execution::Earliest(absl::Status status) {
  for (size_t step = 0; step < context_.steps.size() && !status.ok(); ++step) {
    if (ProblemOf(status).step != context_.steps[step].label) continue;
    if (absl::Status earlier = scheduler_.FlushAfter(step); !earlier.ok())
      status = std::move(earlier);
  }
  return status;
}

absl::Status Execution::RunQueued() {
  while (has_work()) RETURN_IF_ERROR(Advance());
  return absl::OkStatus();
}

absl::Status Execution::Drain() {
  RETURN_IF_ERROR(RunQueued());
  return Earliest(scheduler_.LaneAt(0).FlushPending(0));
}

absl::Status Execution::Checkpoint(std::optional<Nanos> clock) {
  RETURN_IF_ERROR(RunQueued());
  Lane& lane = scheduler_.LaneAt(0);
  for (size_t step = 0; step < operators_.size(); ++step) {
    if (context_.steps[step].traits.is_ordered) {
      RETURN_IF_ERROR(Earliest(lane.FlushPending(step)));
      RETURN_IF_ERROR(Earliest(lane.Checkpoint(step, clock)));
      KeepLogs(step);
    }
    ASSIGN_OR_RETURN(clock, ClockAfter(step, clock));
  }
  if (context_.sources != nullptr) context_.sources->EndCheckpoint();
  return absl::OkStatus();
}

absl::StatusOr<std::optional<Nanos>> Execution::ClockAfter(size_t step,
                                                           std::optional<Nanos> clock) {
  const StepTraits& traits = context_.steps[step].traits;
  if (!clock || !(traits.regroups || traits.gathers)) return clock;
  if (traits.gathers ||
      std::ranges::none_of(std::span(operators_).subspan(step + 1), &Operator::clock))
    return std::nullopt;
  ASSIGN_OR_RETURN(const Nanos start, operators_[step]->EarliestStart());
  return CanBeWritten(start) ? std::optional(std::min(*clock, start)) : std::nullopt;
}

void Execution::ReportClocks(v1::Report& report) const {
  for (size_t step = 0; step < operators_.size(); ++step) {
    const Clock* clock = operators_[step]->clock();
    if (clock == nullptr) continue;
    v1::StepReport& entry = *std::ranges::find(*report.mutable_steps(), context_.steps[step].label,
                                               &v1::StepReport::step);
    if (clock->now() != kDawn) entry.set_clock(FormatEventTime(clock->now()));
    entry.set_waits_for(std::string(clock->waits_for()));
  }
}

void Execution::KeepLogs(size_t step) {
  std::vector<Findings::Log>& kept = past_.steps[step].logs;
  for (Findings::Log& log : std::exchange(context_.findings.logs, {})) {
    if (kept.size() < Findings::kMaxLogs) kept.push_back(std::move(log));
  }
}

absl::Status Execution::VetoOn(size_t step) {
  if (!context_.steps[step].traits.needs_every_record) return absl::OkStatus();
  const Counts counts = Count();
  const auto has_rejects = [](const StepCounts& own) {
    return own.fates[static_cast<size_t>(Fate::kRejected)] > 0;
  };
  const bool is_misled =
      std::cmp_greater(counts.records, counts.steps.front().in) ||
      std::ranges::any_of(std::span(counts.steps).first(step + 1), has_rejects) ||
      TablesLackRows(context_.steps.first(step), context_.plan, *context_.report);
  return is_misled ? MisledByRejects() : absl::OkStatus();
}

absl::StatusOr<Counts> Execution::Finish() {
  RETURN_IF_ERROR(RunQueued());
  if (context_.sources != nullptr) context_.sources->End();
  for (size_t step = 0; step < operators_.size(); ++step) {
    RETURN_IF_ERROR(Earliest(scheduler_.LaneAt(step).FlushPending(step)));
    RETURN_IF_ERROR(Earliest(scheduler_.LaneAt(step).Finish(step, VetoOn(step))));
    scheduler_.AddPartsOf(step);
    RETURN_IF_ERROR(RunQueued());
    KeepLogs(step);
    // The ledger reads as if the omitted results had been made, and then dropped.
    if (const uint64_t omitted = operators_[step]->omitted(); omitted > 0) {
      past_.steps[step].out += omitted;
      past_.steps[step + 1].in += omitted;
      past_.steps[step + 1].fates[static_cast<size_t>(Fate::kFiltered)] += omitted;
    }
    // Later steps can use its memory.
    operators_[step] = nullptr;
    if (const auto inner = std::move(inner_steps_[step])) {
      StepCounts own{.inner = inner->TakeCounts()};
      own.AddEarlier(past_.steps[step], context_.trace);
      past_.steps[step] = std::move(own);
    }
  }
  workers_ = nullptr;
  return Count();
}

Counts Execution::Count() {
  Counts counts = scheduler_.TakeCounts();
  for (size_t step = counts.steps.size(); step-- > 0;) {
    StepCounts& own = counts.steps[step];
    if (step > 0) own.in = counts.steps[step - 1].out;
    if (inner_steps_[step] != nullptr) own.inner = inner_steps_[step]->TakeCounts();
    own.peak_memory = budgets_[step].peak();
    own.spilled = budgets_[step].spilled();
    own.AddEarlier(past_.steps[step], context_.trace);
  }
  counts.observations.Merge(past_.observations);
  counts.observations.Conclude();
  HideSecrets(context_.bindings.secrets, counts);
  return counts;
}

void Execution::AddTraceTo(v1::Problem& lines) {
  if (context_.trace == 0) return;
  const uint64_t last_morsel = scheduler_.Halt();
  AddTraceLines(context_.steps, Count().steps, last_morsel, lines);
}

absl::Status Explain(const absl::Status& status, const Plan& plan) {
  Problem problem = ProblemOf(status);
  if (problem.kind == ProblemKind::kNone || problem.step.empty()) return status;
  std::string place = problem.step;
  const auto look_in = [&](std::span<const PlannedStep> steps) {
    const auto step = std::ranges::find(steps, problem.step, &PlannedStep::label);
    if (step != steps.end()) place = step->phrase;
  };
  for (const PlannedTable& table : plan.tables) look_in(table.steps);
  look_in(plan.steps);
  if (problem.position > 0) absl::StrAppend(&place, ", position ", problem.position);
  if (problem.position < 0) absl::StrAppend(&place, ", table row ", -problem.position);
  problem.message = absl::StrCat(place, ": ", problem.message);
  return WithReasons(Failure(problem), ReasonsOf(status));
}

}  // namespace sluice
