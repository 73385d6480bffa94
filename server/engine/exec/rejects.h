// What rejected records mean for a step whose traits say that it needs every record.
#pragma once

#include <span>

#include "absl/status/status.h"
#include "engine/plan/plan.h"
#include "sluice/v1/report.pb.h"

namespace sluice {

// Whether rows were rejected while the tables of `steps` were derived, or the tables behind those.
// `report` must have those tables.
bool TablesLackRows(std::span<const PlannedStep> steps, const Plan& plan, const v1::Report& report);

// The failure of such a step, if it emits anything at its end.
absl::Status MisledByRejects();

// For the report of all shards, none of which knows what the others rejected.
absl::Status CheckRejects(const Plan& plan, const v1::Report& report);

}  // namespace sluice
