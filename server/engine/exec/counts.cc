#include "engine/exec/counts.h"

#include <algorithm>
#include <numeric>

#include "engine/plan/plan.h"

namespace sluice {
namespace {

std::vector<StepCounts> NoStepCounts(std::span<const PlannedStep> steps) {
  std::vector<StepCounts> counts(steps.size());
  for (size_t i = 0; i < steps.size(); ++i) counts[i].inner = NoStepCounts(steps[i].inner);
  return counts;
}

template <typename T>
void PrependUpTo(size_t most, const std::vector<T>& earlier, std::vector<T>& list) {
  list.insert(list.begin(), earlier.begin(), earlier.end());
  list.resize(std::min(list.size(), most));
}

void HideInStep(const Secrets& secrets, StepCounts& counts) {
  for (StepCounts::Traced& result : counts.trace) secrets.Hide(result.json);
  for (Findings::Log& log : counts.logs) secrets.HideLog(log.text);
  Warnings hidden;
  for (std::pair<std::string, Warnings::Entry> warning : counts.warnings.entries()) {
    secrets.Hide(warning.first);
    secrets.Hide(warning.second.detail);
    hidden.Add(warning.first, warning.second);
  }
  counts.warnings = std::move(hidden);
  for (StepCounts& inner : counts.inner) HideInStep(secrets, inner);
}

}  // namespace

uint64_t StepCounts::held() const {
  return in - std::accumulate(fates.begin(), fates.end(), uint64_t{0});
}

void StepCounts::AddEarlier(const StepCounts& earlier, size_t most_traced) {
  in += earlier.in;
  out += earlier.out;
  for (size_t fate = 0; fate < fates.size(); ++fate) fates[fate] += earlier.fates[fate];
  time += earlier.time;
  warnings.Merge(earlier.warnings);
  PrependUpTo(most_traced, earlier.trace, trace);
  PrependUpTo(Findings::kMaxLogs, earlier.logs, logs);
  peak_memory = std::max(peak_memory, earlier.peak_memory);
  spilled += earlier.spilled;
  inner.resize(earlier.inner.size());
  for (size_t i = 0; i < inner.size(); ++i) inner[i].AddEarlier(earlier.inner[i], most_traced);
}

void HideSecrets(const Secrets& secrets, Counts& counts) {
  if (secrets.empty()) return;
  for (StepCounts& step : counts.steps) HideInStep(secrets, step);
  for (Observations::Entry& entry : counts.observations.entries()) secrets.Hide(entry.hint);
}

Counts NoCounts(const Plan& plan, std::span<const PlannedStep> steps) {
  return {0, NoStepCounts(steps), Observations(plan.probes.size())};
}

}  // namespace sluice
