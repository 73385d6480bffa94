#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/limits.h"
#include "engine/plan.h"

namespace sluice {

// The top-level names that the plan's results can have, in order, if that doesn't depend on the
// input.
std::optional<std::vector<std::string>> KnownFields(const Plan& plan, const Limits& limits);

}  // namespace sluice
