// The caller's own protobuf messages as records.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "codec/codec.h"

namespace sluice {

std::unique_ptr<Decoder> NewMessageDecoder(const Limits& limits, const InputType& type);

// Writes `tools.type`, and counts the unknown fields that it can't write in `tools.lost_fields`.
absl::Status EncodeMessage(Value record, const CodecTools& tools, Buffer& content);

// Whether a message of that type is an object, as a record must be.
bool IsRecordType(const MessageType& type);

// A record that may hold parts of messages, decoded for another encoding. It fails as an Encoder
// does if only a message can hold some part.
absl::StatusOr<Value> ForOtherEncoding(Value record, const CodecTools& tools);

}  // namespace sluice
