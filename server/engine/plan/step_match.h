// Whether a step can go on from the state that another has saved.
#pragma once

#include <optional>
#include <string>

#include "sluice/v1/steps.pb.h"

namespace sluice {

// Nothing if it can. Otherwise the first option in which the two differ, such as `window.size`, or
// "" if they differ in their operation or in what this release doesn't know.
std::optional<std::string> FindMismatch(const v1::Step& saved, const v1::Step& step);

}  // namespace sluice
