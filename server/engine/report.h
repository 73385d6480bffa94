// The parts of a data set's report that come from its steps.
#pragma once

#include "absl/status/status.h"
#include "base/budget.h"
#include "engine/lane.h"
#include "engine/plan.h"
#include "sluice/v1/report.pb.h"

namespace sluice {

// It fails if the ledger doesn't balance, which is a fault in the step.
absl::Status ReportStep(const PlannedStep& step, const StepCounts& counts, const Budget& budget,
                        v1::StepReport& report);

void ReportWarnings(const Plan& plan, const PlannedStep& step, const Warnings& warnings,
                    const Observations& observations, v1::Report& report);

void ReportLogs(const PlannedStep& step, const std::vector<Findings::Log>& logs,
                v1::Report& report);

// Reports the totals, and fails unless the plan's checks hold for them.
absl::Status ReportTotals(const Plan& plan, const Findings& findings, Evaluator& evaluator,
                          v1::Report& report);

}  // namespace sluice
