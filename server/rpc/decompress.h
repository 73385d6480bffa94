#pragma once

#include <grpcpp/support/byte_buffer.h>

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace sluice {

// Unpacks a message that came with gzip or deflate, and leaves any other as it is. `admit` is told
// the size so far before each further piece is kept, and may refuse it. gRPC's own unpacking has no
// limit, so the server turns that off.
absl::Status Decompress(grpc::ByteBuffer& message, absl::FunctionRef<absl::Status(size_t)> admit);

}  // namespace sluice
