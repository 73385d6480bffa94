#include "engine/touched_fields.h"

namespace sluice {
namespace {

// Whether its results have nothing of a record but the fields that it names.
bool Projects(const v1::Step& step) {
  return step.has_aggregate() || step.has_redirect() || step.has_select() || step.has_spread() ||
         step.map().keep_size() > 0;
}

// Whether it emits the records that it gets, changed only in the fields that it names.
bool PassesOn(const v1::Step& step) {
  return step.has_filter() || step.has_limit() || step.has_none() || step.has_sort() ||
         step.has_map() || step.has_join() || step.has_lookup() || step.has_each() ||
         step.has_validate() || step.has_route() || step.has_rewrite() || step.has_annotate();
}

}  // namespace

std::optional<std::vector<std::string>> TouchedFields(const Plan& plan, bool is_traced) {
  FieldSet touched;
  bool is_changed = false;
  for (int i = 0; i < plan.pipeline.steps_size(); ++i) {
    const v1::Step& step = plan.pipeline.steps(i);
    const StepTraits& traits = plan.steps[i].traits;
    const bool shows_input =
        is_traced || plan.rejects != OutputId::kNone || !traits.outputs.empty();
    if ((is_changed && shows_input) || !(Projects(step) || PassesOn(step))) return std::nullopt;
    touched.Add(traits.reads);
    if (!traits.makes_new_records) touched.Add(traits.writes);
    if (touched.is_whole()) return std::nullopt;
    // An unchanged record is stored as its source, and decoded anew.
    if (Projects(step) || (traits.gathers && !is_changed)) return touched.names();
    is_changed = is_changed || !traits.writes.is_empty();
  }
  return is_changed ? std::nullopt : std::optional(touched.names());
}

}  // namespace sluice
