#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "base/warnings.h"
#include "engine/stopwatch.h"
#include "expr/observations.h"
#include "steps/step.h"

namespace sluice {

// What one step did.
struct StepCounts {
  struct Traced {
    uint64_t morsel;
    std::string json;
  };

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

}  // namespace sluice
