// The parts of a data set's report that come from its steps.
#pragma once

#include <span>

#include "absl/status/status.h"
#include "base/budget.h"
#include "engine/lane.h"
#include "engine/plan.h"
#include "sluice/v1/report.pb.h"

namespace sluice {

// It fails if the ledger doesn't balance, which is a fault in the step.
absl::Status ReportStep(const PlannedStep& step, const StepCounts& counts, const Budget& budget,
                        v1::StepReport& report);

// Warns of the step's probes that never saw the usual.
void ReportProbes(const Plan& plan, const PlannedStep& step,
                  std::span<const Observations::Entry> entries, v1::Report& report);
// In place of that, for a shard, which sees only some records.
void ReportSightings(const PlannedStep& step, const Observations& observations, v1::Report& report);

void ReportWarnings(const PlannedStep& step, const Warnings& warnings, v1::Report& report);

void ReportLogs(const PlannedStep& step, const std::vector<Findings::Log>& logs,
                v1::Report& report);

void ReportTotals(const Findings& findings, v1::Report& report);

// Fails unless the plan's checks hold for the report's totals, and a strict plan has no warning.
absl::Status CheckReport(const Plan& plan, const v1::Report& report, Evaluator& evaluator);

}  // namespace sluice
