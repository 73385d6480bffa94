// What a call says of its input's sources, checked.
#pragma once

#include <cstddef>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "codec/batch.h"
#include "sluice/v1/call.pb.h"
#include "steps/windows/sources.h"

namespace sluice {

absl::Status AddSources(const v1::Job& job, Sources& sources);

// The number of the one that `batch` comes from, or 0 if its input has none.
absl::StatusOr<size_t> SourceOf(const Batch& batch, const Sources& sources);

absl::Status MarkIdle(const v1::Checkpoint& checkpoint, Sources& sources);

}  // namespace sluice
