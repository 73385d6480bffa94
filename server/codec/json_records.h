// Between batches and records as JSON texts, for tools that handle a few of them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/limits.h"
#include "codec/batch.h"

namespace sluice {

// Fails on the first bad record.
absl::StatusOr<std::vector<std::string>> DecodeToJson(const Batch& batch, const Limits& limits);

// Fails if the encoding can't hold the records.
absl::StatusOr<v1::Batch> EncodeFromJson(std::span<const std::string> records,
                                         v1::Encoding encoding, const Limits& limits);

}  // namespace sluice
