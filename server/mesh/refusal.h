// Why a body can't go on, and what the client is told of that.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "mesh/protocol.h"

namespace sluice::mesh {

// No message that is given to these may quote a body. These two are the fault of its sender,
absl::Status Malformed(std::string message);
absl::Status Oversized(absl::string_view message);
// and these are the operator's.
absl::Status Misconfigured(std::string message);
absl::Status NowhereToGo(absl::string_view named_output);

// The answer in place of a request or response that has failed. That for a response says nothing
// of why.
ext_proc::ImmediateResponse Refusal(Direction direction, const absl::Status& failure,
                                    bool client_speaks_grpc);

}  // namespace sluice::mesh
