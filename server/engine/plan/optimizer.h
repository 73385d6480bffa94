// Passes over a plan. None changes a result, an error or a report's counts.
#pragma once

#include "engine/plan/plan.h"

namespace sluice {

// Fills in what each PlannedStep says is the optimiser's.
void Optimize(Plan& plan);

// What that has decided for one step, in words.
std::vector<std::string> DescribePasses(std::span<const PlannedStep> steps, size_t index);

}  // namespace sluice
