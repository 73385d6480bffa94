#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "base/warnings.h"
#include "engine/exec/stopwatch.h"
#include "expr/observations.h"
#include "expr/secrets.h"
#include "steps/step.h"

namespace sluice {

struct Plan;
struct PlannedStep;

// What one step did.
struct StepCounts {
  struct Traced {
    uint64_t morsel;
    std::string json;
  };

  // The inputs that have no fate yet.
  uint64_t held() const;
  // It keeps the first `most_traced` results.
  void AddEarlier(const StepCounts& earlier, size_t most_traced);

  uint64_t in = 0;
  uint64_t out = 0;
  Fates fates{};
  Stopwatch::Clock::duration time{};
  Warnings warnings;
  // Its first results.
  std::vector<Traced> trace;
  std::vector<Findings::Log> logs;
  size_t peak_memory = 0;
  uint64_t spilled = 0;
  // Those of PlannedStep::inner.
  std::vector<StepCounts> inner;
};

// What a list of steps did with one input.
struct Counts {
  // With those that were malformed.
  int64_t records = 0;
  std::vector<StepCounts> steps;
  Observations observations;
};

// For all the words in them.
void HideSecrets(const Secrets& secrets, Counts& counts);

// Those of `steps` before any record.
Counts NoCounts(const Plan& plan, std::span<const PlannedStep> steps);

}  // namespace sluice
