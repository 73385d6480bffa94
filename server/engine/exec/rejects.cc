#include "engine/exec/rejects.h"

#include <algorithm>
#include <ranges>
#include <set>
#include <string>

#include "engine/exec/execution.h"

namespace sluice {
namespace {

void AddTablesOf(std::span<const PlannedStep> steps, std::set<std::string>& names) {
  for (const PlannedStep* step : WithInnerSteps(steps)) {
    for (const std::string* name : step->traits.tables) names.insert(*name);
  }
}

bool HasRejects(const v1::StepReport& step) { return step.rejected() > 0; }

}  // namespace

bool TablesLackRows(std::span<const PlannedStep> steps, const Plan& plan,
                    const v1::Report& report) {
  std::set<std::string> needed;
  AddTablesOf(steps, needed);
  for (const PlannedTable& table : std::views::reverse(plan.tables)) {
    const auto entry = std::ranges::find(report.tables(), table.name, &v1::TableReport::name);
    if (!needed.contains(table.name) || entry == report.tables().end()) continue;
    needed.insert(table.from);
    AddTablesOf(table.steps, needed);
    if (std::ranges::any_of(entry->steps(), HasRejects)) return true;
  }
  return false;
}

absl::Status MisledByRejects() {
  return Failure(ProblemKind::kCheck,
                 "records were rejected, so a row that looks removed may not be; mend what is in "
                 "`rejects`, or set `despite_rejects: true`");
}

absl::Status CheckRejects(const Plan& plan, const v1::Report& report) {
  bool has_rejects = report.rejected_input() > 0;
  for (size_t i = 0; i < plan.steps.size(); ++i) {
    const PlannedStep& step = plan.steps[i];
    const v1::StepReport& own =
        *std::ranges::find(report.steps(), step.label, &v1::StepReport::step);
    has_rejects = has_rejects || HasRejects(own);
    if (!step.traits.needs_every_record || own.records_out() == own.used()) continue;
    if (!has_rejects && !TablesLackRows(std::span(plan.steps).first(i), plan, report)) continue;
    Problem problem = ProblemOf(MisledByRejects());
    problem.step = step.label;
    return Explain(Failure(problem), plan);
  }
  return absl::OkStatus();
}

}  // namespace sluice
