#pragma once

#include <cstddef>

#include "sluice/v1/pipeline.pb.h"

namespace sluice {

// About the most memory that a pipeline takes while it is compiled or checked against types, and
// afterwards. It is charged beforehand, as most of it lies in containers that no budget meters.
size_t FootprintOf(const v1::Pipeline& pipeline);

}  // namespace sluice
