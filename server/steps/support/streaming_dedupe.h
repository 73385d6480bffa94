#pragma once

#include <memory>

#include "steps/step_builder.h"

namespace sluice {

// Whether the step can pass each record on at once, and keep only keys.
bool CanStream(const v1::DedupeStep& step);

// The plan for such a step, whose key is `by`.
std::unique_ptr<StepPlan> PlanStreamingDedupe(const v1::DedupeStep& step, ExprList by,
                                              StepBuilder& builder);

}  // namespace sluice
