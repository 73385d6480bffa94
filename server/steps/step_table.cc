#include "steps/step_builder.h"

// Declares the factory for the message `NameStep`, and calls it for the field `name`.
#define STEP(name, Name)                                                        \
  case v1::Step::k##Name: {                                                     \
    std::unique_ptr<StepPlan> Build##Name(const v1::Name##Step&, StepBuilder&); \
    return Build##Name(step.name(), builder);                                   \
  }

namespace sluice {

std::unique_ptr<StepPlan> BuildStep(const v1::Step& step, StepBuilder& builder) {
  switch (step.operation_case()) {
    STEP(none, None)
    STEP(filter, Filter)
    STEP(map, Map)
    STEP(join, Join)
    STEP(group, Group)
    STEP(aggregate, Aggregate)
    STEP(sort, Sort)
    STEP(join_array, JoinArray)
    STEP(redirect, Redirect)
    STEP(limit, Limit)
    STEP(replace, Replace)
    STEP(stack, Stack)
    STEP(lookup, Lookup)
    STEP(dedupe, Dedupe)
    STEP(explode, Explode)
    STEP(pivot, Pivot)
    STEP(flatten, Flatten)
    STEP(tally, Tally)
    STEP(filter_js, FilterJs)
    STEP(foreach_js, ForeachJs)
    STEP(each, Each)
    STEP(select, Select)
    STEP(validate, Validate)
    STEP(route, Route)
    STEP(rewrite, Rewrite)
    STEP(append, Append)
    STEP(annotate, Annotate)
    STEP(diff, Diff)
    STEP(spread, Spread)
    STEP(unpivot, Unpivot)
    case v1::Step::OPERATION_NOT_SET:
      break;
  }
  return nullptr;
}

}  // namespace sluice

#undef STEP
