// Batches and HTTP bodies in gRPC's messages. Their content is neither parsed nor copied: it stays
// in the slices that it was received in, and is sent from the buffers that it was encoded into.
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

// The same two for bytes. This takes them from the field `number` of a message that is itself in
// one of the fields `holders`.
bool ExtractBytes(grpc::ByteBuffer& message, std::span<const int> holders, int number,
                  std::vector<SharedBytes>& pieces, std::shared_ptr<void> hold = nullptr);

// This puts them at the end of a `path` of field numbers, none of them repeated fields.
grpc::ByteBuffer SerializeWithBytes(const google::protobuf::MessageLite& message,
                                    std::span<const int> path, std::span<const SharedBytes> pieces);

}  // namespace sluice
