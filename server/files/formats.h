// The rules by which a file gets its format.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "sluice/v1/record.pb.h"

namespace sluice {

// `chosen`, unless that is unspecified, and else what the name says.
v1::FileFormat FormatOfInput(const std::string& path, v1::FileFormat chosen);
// `usual` is for an output whose name doesn't say that it is CSV.
v1::FileFormat FormatOfOutput(const std::string& path, v1::FileFormat usual);

v1::Encoding EncodingOf(v1::FileFormat format);

// Fails if the name of a file promises something else than `format`, which would be written to it.
// If the user `has_chosen` the format, only its compression counts. `how_to_get_messages` completes
// "rename it, or ".
absl::Status CheckNameOfOutput(const std::string& path, v1::FileFormat format, bool has_chosen,
                               absl::string_view how_to_get_messages);

}  // namespace sluice
