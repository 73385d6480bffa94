// Batches in gRPC's messages. Their content is neither parsed nor copied: it stays in the slices
// that it was received in, and is sent from the buffers that it was encoded into.
#pragma once

#include <google/protobuf/message_lite.h>
#include <grpcpp/support/byte_buffer.h>

#include <memory>
#include <span>
#include <vector>

#include "codec/batch.h"

namespace sluice {

// Moves the batches in the field `number` of a serialised message to `batches`, and leaves the
// other fields. False if the bytes are no message. `hold` is kept as long as their content.
bool ExtractBatches(grpc::ByteBuffer& message, int number, std::vector<Batch>& batches,
                    std::shared_ptr<void> hold = nullptr);

// Serialises `message` as if it had `batches` in its field `number`.
grpc::ByteBuffer SerializeWithBatches(const google::protobuf::MessageLite& message, int number,
                                      std::span<const Batch> batches);

}  // namespace sluice
