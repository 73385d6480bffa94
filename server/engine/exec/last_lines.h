// The last of a failed data set's trace and of its scripts' logs, which go back in its Problem.
#pragma once

#include <cstdint>
#include <span>

#include "absl/status/status.h"
#include "engine/exec/counts.h"
#include "engine/plan/plan.h"
#include "sluice/v1/problem.pb.h"

namespace sluice {

// Adds what `steps` and those inside them traced up to `last_morsel`, step by step.
void AddTraceLines(std::span<const PlannedStep> steps, std::span<const StepCounts> counts,
                   uint64_t last_morsel, v1::Problem& lines);

// Has `failure` carry as much of the `trace` and `logs` of `lines` as gRPC's trailers can hold
// beside it. Each step's trace, and the logs, give up their oldest lines in turn.
absl::Status WithLastLines(absl::Status failure, v1::Problem lines);

// The Problem of `failure` for the wire, with those lines.
v1::Problem ProblemForCaller(const absl::Status& failure);

}  // namespace sluice
