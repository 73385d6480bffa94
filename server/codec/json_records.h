// Between batches and records as JSON texts, for tools that handle a few of them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/limits.h"
#include "codec/batch.h"
#include "codec/codec.h"

namespace sluice {

// Fails on the first record that is bad, or that JSON can't hold.
absl::StatusOr<std::vector<std::string>> DecodeToJson(const Batch& batch, const Limits& limits,
                                                      InputType type = {});

// Fails if the encoding can't hold the records. `type` is that of messages.
absl::StatusOr<v1::Batch> EncodeFromJson(std::span<const std::string> records,
                                         v1::Encoding encoding, const Limits& limits,
                                         const MessageType* type = nullptr);

}  // namespace sluice
