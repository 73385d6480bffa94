#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <vector>

#include "engine/plan/plan.h"
#include "sluice/v1/call.pb.h"

namespace sluice {

// Numbers the stretches of a shard's input that no other shard has a record inside. It is given the
// position of a record in the shard.
using StretchOf = std::function<size_t(int64_t position)>;

// The steps that a shard runs: some of the plan's, with stand-ins for those that give or take
// partial totals. `shard` must be valid, and `plan` must outlive the result.
std::vector<PlannedStep> StepsOfShard(const v1::Shard& shard, const Plan& plan,
                                      StretchOf stretch_of, const Locator& locator);

}  // namespace sluice
