#pragma once

#include <memory>

#include "steps/operators/operator.h"
#include "steps/step_builder.h"
#include "steps/totals/running_totals.h"
#include "steps/totals/totals_compiler.h"

namespace sluice {

// What `annotate` needs with `over: all`.
struct Annotations {
  GroupKeys keys;
  StepTraits::Key key;
  TotalFields fields;
  Totals totals;
  // The positional calls that look back, and those that look ahead.
  RunningPlan back;
  RunningPlan ahead;
  // What the step reads of a record.
  FieldSet reads;
  // The top-level fields among that which `fields` may read.
  std::vector<FieldColumn> viewed;
};

// It holds the records in their order while it groups them. At the end it works out each key's
// totals and each record's positional results, and its parts then put the three together.
// `annotations` must outlive it.
std::unique_ptr<Operator> NewAnnotateOperator(const Annotations& annotations,
                                              const StepContext& context);

}  // namespace sluice
