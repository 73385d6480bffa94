// What a job and its pipeline say of the formats of the outputs. The rest of the engine knows a
// format only by its Codec and its Assembler.
#pragma once

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "engine/plan/plan.h"
#include "files/assembler.h"
#include "sluice/v1/call.pb.h"
#include "state/state_reader.h"

namespace sluice {

// Refuses a format for an output that the plan lacks.
absl::Status CheckOutputFormats(const v1::Job& job, const Plan& plan);

// That which the job gives the output, where `usual` is the one for all.
v1::Encoding EncodingOfOutput(const v1::Job& job, const std::string& output, v1::Encoding usual);

// The format of one of the job's `files`. The output then has its encoding.
absl::StatusOr<v1::FileFormat> AdoptFormatOfFile(const v1::OutputFile& file, v1::Job& job);

// For an output whose codec has no Encoder.
std::unique_ptr<Assembler> NewAssembler(const v1::Job& job, const Plan& plan,
                                        const std::string& output, const Resources& resources,
                                        Assembler::Sink sink);
// Reads what Assembler::Save() wrote. `assembler` is new, or null if the output no longer has one.
absl::Status RestoreAssembler(StateReader& state, Assembler* assembler, bool has_new_file);

// Whether the caller says that the first header of the input holds for all its records.
bool InputHasOneHeader(const v1::Job& job);

// "the main output"
std::string OutputPhrase(const std::string& name);

}  // namespace sluice
