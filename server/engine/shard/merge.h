#pragma once

#include "absl/status/statusor.h"
#include "base/cancellation.h"
#include "engine/catalogue/engine.h"
#include "sluice/v1/call.pb.h"

namespace sluice {

// The answer to the RPC of this name: one report for those of a data set's shards.
absl::StatusOr<v1::MergeResponse> Merge(Engine& engine, const v1::MergeRequest& request,
                                        const Cancellation& cancellation);

}  // namespace sluice
