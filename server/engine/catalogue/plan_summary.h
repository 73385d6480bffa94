#pragma once

#include "engine/catalogue/catalogue.h"
#include "engine/plan/plan.h"
#include "sluice/v1/call.pb.h"

namespace sluice {

// What a plan needs and does, for callers. It shows no secret.
v1::CheckResponse Summarize(const Plan& plan, const Snapshot& snapshot);

}  // namespace sluice
