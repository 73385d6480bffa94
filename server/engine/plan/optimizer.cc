#include "engine/plan/optimizer.h"

#include <algorithm>
#include <ranges>
#include <span>

#include "expr/path.h"

namespace sluice {
namespace {

// Finds the fields that need decoding. A step that gathers stores its records packed, so what is
// read only after it is decoded only then.
void PlanReads(std::span<PlannedStep> steps, FieldSet later) {
  for (PlannedStep& step : std::views::reverse(steps)) {
    step.later_reads = later;
    PlanReads(step.inner,
              later.Overlaps(step.traits.writes) ? FieldSet::Whole() : FieldSet::Empty());
    if (step.traits.makes_new_records || step.traits.gathers) later = {};
    later.Add(step.traits.reads);
    step.reads = later;
  }
}

// What the first stage reads, closed if each record is either passed on unchanged, with its source,
// or loses its other fields before anyone can see it changed.
FieldSet PlanProjection(const Plan& plan, bool is_traced) {
  const FieldSet& reads = plan.steps.front().reads;
  FieldSet touched;
  bool is_changed = false;
  for (const PlannedStep& step : plan.steps) {
    const StepTraits& traits = step.traits;
    // What a step holds may be saved, and resumed by a pipeline that reads more.
    const bool holds_input = (traits.gathers || traits.regroups) && !traits.drops_other_fields;
    if (is_changed &&
        (is_traced || plan.rejects != OutputId::kNone || !traits.outputs.empty() || holds_input))
      return reads;
    touched.Add(traits.reads);
    if (!(traits.makes_new_records && traits.drops_other_fields)) touched.Add(traits.writes);
    // An unchanged record is stored as its source, and decoded anew.
    const bool is_over = traits.drops_other_fields || (traits.gathers && !is_changed);
    is_changed = !is_over && (is_changed || !traits.writes.is_empty());
    if (is_over) break;
  }
  if (is_changed || touched.is_whole() || reads.is_whole() ||
      touched.names().size() > Value::kMaxUnindexed)
    return reads;
  FieldSet closed = reads;
  for (const std::string& name : touched.names()) closed.Field(name);
  closed.Close();
  return closed;
}

// After a step that gathers, closes what the rest read if they change no record. It can then store
// those fields beside each record's source.
void CloseLaterReads(std::span<PlannedStep> steps) {
  const auto gathers = [](const PlannedStep& step) { return step.traits.gathers; };
  for (size_t end = steps.size(); end > 1; --end) {
    const size_t i = end - 1;
    if (std::ranges::none_of(steps.first(i), gathers)) return;
    if (!steps[i].traits.writes.is_empty() || !steps[i].reads.has_only_names()) return;
    steps[i].reads.Close();
    steps[i - 1].later_reads.Close();
  }
}

// Lets a step keep only the results that the next one wants, as for `sort` and then `limit`.
void PlanOmissions(std::span<PlannedStep> steps) {
  for (size_t i = 1; i < steps.size(); ++i) {
    if (steps[i - 1].traits.can_omit_results)
      steps[i - 1].results_wanted = steps[i].traits.inputs_wanted;
  }
}

// Finds the steps whose keys can be read from the input, before the records reach them.
void PlanPrefetches(std::span<PlannedStep> steps) {
  FieldSet written;
  for (PlannedStep& step : steps) {
    const auto is_in_input = [&](const Expr* part) {
      if (part->path() == nullptr || !part->path()->is_fixed()) return false;
      FieldSet field;
      part->path()->AddTo(field);
      return !field.Overlaps(written);
    };
    const StepTraits& traits = step.traits;
    const StepTraits::Key& key =
        traits.is_ordered || !traits.prefetch_key.empty() ? traits.prefetch_key : traits.key;
    step.prefetches = !key.empty() && std::ranges::all_of(key, is_in_input);
    if (step.traits.makes_new_records || step.traits.gathers) return;
    written.Add(step.traits.writes);
  }
}

void OptimizeSteps(std::span<PlannedStep> steps, const FieldSet& read_at_end) {
  PlanReads(steps, read_at_end);
  PlanOmissions(steps);
  PlanPrefetches(steps);
}

}  // namespace

void Optimize(Plan& plan) {
  OptimizeSteps(plan.steps, FieldSet::Empty());
  CloseLaterReads(plan.steps);
  plan.projection = PlanProjection(plan, /*is_traced=*/false);
  plan.traced_projection = PlanProjection(plan, /*is_traced=*/true);
  for (PlannedTable& table : plan.tables) OptimizeSteps(table.steps, FieldSet::Whole());
}

}  // namespace sluice
