// The parts of a data set's report that come from its steps.
#pragma once

#include <span>

#include "absl/status/status.h"
#include "engine/catalogue/job.h"
#include "engine/exec/counts.h"
#include "engine/plan/plan.h"
#include "sluice/v1/report.pb.h"

namespace sluice {

// What becomes of what probes saw. A shard sees only some records, so it can't judge them.
enum class ProbeReport : uint8_t { kWarnings, kSightings, kNothing };

// Adds an entry for each of `steps`, and each inside them, to `entries`, and their warnings and
// logs to `report`. Unless that is `open`, it fails if a step still holds inputs, which is a fault
// in the step.
absl::Status ReportSteps(const Plan& plan, std::span<const PlannedStep> steps, const Counts& counts,
                         ProbeReport probes,
                         google::protobuf::RepeatedPtrField<v1::StepReport>& entries,
                         v1::Report& report);

// Warns of the step's probes that never saw the usual.
void ReportProbes(const Plan& plan, const PlannedStep& step,
                  std::span<const Observations::Entry> entries, v1::Report& report);

void ReportWarnings(const PlannedStep& step, const Warnings& warnings, v1::Report& report);

void ReportLogs(const PlannedStep& step, const std::vector<Findings::Log>& logs,
                v1::Report& report);

void ReportTotals(const Findings& findings, v1::Report& report);

// Fails if the plan is strict, and the report has a warning.
absl::Status CheckStrictly(const Plan& plan, const v1::Report& report);

// Fails unless the plan's checks hold for the report's totals, and a strict plan has no warning.
absl::Status CheckReport(const BoundJob& job, const v1::Report& report, const Limits& limits,
                         const Cancellation& cancellation);

}  // namespace sluice
