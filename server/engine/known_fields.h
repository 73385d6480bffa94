#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/limits.h"
#include "engine/plan.h"

namespace sluice {

// The top-level names that the plan's results can have, in order, if that can be told. `input`
// has those of its records, if they are known.
std::optional<std::vector<std::string>> KnownFields(
    const Plan& plan, const Limits& limits,
    std::optional<std::vector<std::string>> input = std::nullopt);

}  // namespace sluice
