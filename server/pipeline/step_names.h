#pragma once

#include <cstddef>
#include <string>

#include "absl/strings/string_view.h"
#include "sluice/v1/steps.pb.h"

namespace sluice {

struct StepNames {
  std::string label;   // "2:map", for programs.
  std::string phrase;  // "step 2 (map)", for people.
};

// `number` counts from 1. `table` is the one that the step derives, or "".
StepNames NameStep(const v1::Step& step, size_t number, absl::string_view table);

}  // namespace sluice
