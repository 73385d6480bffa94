#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include "engine/plan/plan.h"

namespace sluice {

// What the optimiser and the scheduler do with the step at `index`, in words.
std::vector<std::string> DescribePasses(std::span<const PlannedStep> steps, size_t index);

}  // namespace sluice
