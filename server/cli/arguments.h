// The NAME=VALUE arguments of `sluice run`.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "sluice/v1/call.pb.h"

namespace sluice {

struct Assignment {
  std::string name;
  std::string value;
};

// Splits the values of `flag`, and refuses a name that is not among `names`.
absl::StatusOr<std::vector<Assignment>> ParseAssignments(absl::string_view flag,
                                                         const std::vector<std::string>& arguments,
                                                         const std::vector<std::string>& names);

// The JSON object for `--param`. Each value takes the type of its parameter's default.
absl::StatusOr<std::string> ParamsToJson(const std::vector<std::string>& arguments,
                                         const v1::CheckResponse& plan);

}  // namespace sluice
