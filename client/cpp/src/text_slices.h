// Moves a stream's JSON and CSV, which are most of its bytes, through gRPC without copying them.
#pragma once

#include <grpcpp/support/byte_buffer.h>

#include <memory>
#include <vector>

#include "absl/strings/string_view.h"
#include "sluice/v1/call.pb.h"

namespace sluice::client {

// A request with `header`, whose `json` or `csv` is set but empty, as if that held `text`. gRPC
// keeps `owner` until the text is sent.
grpc::ByteBuffer SerializeWithText(v1::Batch header, absl::string_view text,
                                   std::shared_ptr<const void> owner);

// If a response is one batch that ends with its `json` or `csv`: parses the rest into `header`,
// and lists the pieces of the text, which point into `slices`.
bool ParseAroundText(const std::vector<grpc::Slice>& slices, v1::Batch& header,
                     std::vector<absl::string_view>& text);

}  // namespace sluice::client
