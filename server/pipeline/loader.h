#pragma once

#include <utility>
#include "absl/status/status.h"
#include "base/limits.h"
#include "pipeline/source.h"
#include "sluice/v1/pipeline.pb.h"

namespace sluice {

// Reads a pipeline file, and has `source` remember where each message and string came from. It goes
// by protobuf reflection, and knows no step by name.
absl::Status LoadPipeline(Source& source, const Limits& limits, v1::Pipeline& pipeline);

// Refuses a typed pipeline with fields or enum values that this version doesn't know.
absl::Status RefuseUnknownFields(const google::protobuf::Message& message);

// "step 2 (filter)", or with the step's own name.
std::string StepPhrase(absl::string_view number, absl::string_view name);

// "2:map" for programs, and "step 2 (map)" for people. `number` is "2.1" for the first step inside
// step 2. `table` is the one that the step derives, or "".
std::pair<std::string, std::string> NameStep(const v1::Step& step, absl::string_view number,
                                             absl::string_view table);

// The steps that it runs on parts of each record. Most have none.
inline const auto& StepsInside(const v1::Step& step) { return step.each().steps(); }

}  // namespace sluice
