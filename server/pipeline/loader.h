#pragma once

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

}  // namespace sluice
