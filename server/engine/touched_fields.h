#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/plan.h"

namespace sluice {

// The top-level names of the input that the plan reads or writes, in order, if it is enough that a
// record shows only those. That is so if each record is either passed on unchanged, with its
// source, or loses its other fields before anyone can see it changed.
std::optional<std::vector<std::string>> TouchedFields(const Plan& plan, bool is_traced);

}  // namespace sluice
