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

// The steps that it runs on parts of each record. Most have none.
const google::protobuf::RepeatedPtrField<v1::Step>& StepsInside(const v1::Step& step);

// `number` counts from 1, and is "2.1" for the first inside step 2. `table` is the one that the
// step derives, or "".
StepNames NameStep(const v1::Step& step, absl::string_view number, absl::string_view table);

}  // namespace sluice
