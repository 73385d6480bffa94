#include "rpc/decompress.h"

#include <grpc/byte_buffer.h>
#include <zlib.h>

#include <span>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "base/limits.h"
#include "base/problem.h"
#include "base/status_macros.h"

namespace sluice {

absl::Status Decompress(grpc::ByteBuffer& message, absl::FunctionRef<absl::Status(size_t)> admit) {
  if (message.Length() == 0) return absl::OkStatus();
  // gRPC's header asserts that a ByteBuffer is just this pointer, and has no other way to it.
  const auto& raw = reinterpret_cast<grpc_byte_buffer* const&>(message)->data.raw;
  if (raw.compression == GRPC_COMPRESS_NONE) return absl::OkStatus();

  constexpr int kEitherHeader = MAX_WBITS + 32;
  z_stream stream{};
  int result = inflateInit2(&stream, kEitherHeader);
  const absl::Cleanup end = [&] { inflateEnd(&stream); };
  std::span input(raw.slice_buffer.slices, raw.slice_buffer.count);
  std::vector<Bytef> piece(64 * kKiB);
  std::vector<grpc::Slice> pieces;
  while (result == Z_OK) {
    for (; stream.avail_in == 0 && !input.empty(); input = input.subspan(1)) {
      stream.next_in = GRPC_SLICE_START_PTR(input.front());
      stream.avail_in = GRPC_SLICE_LENGTH(input.front());
    }
    stream.next_out = piece.data();
    stream.avail_out = piece.size();
    result = inflate(&stream, Z_NO_FLUSH);
    RETURN_IF_ERROR(admit(stream.total_out));
    pieces.emplace_back(piece.data(), piece.size() - stream.avail_out);
  }
  if (result != Z_STREAM_END || stream.total_in != message.Length())
    return Failure(ProblemKind::kInput, "a compressed message is not valid gzip or deflate");
  grpc::ByteBuffer(pieces.data(), pieces.size()).Swap(&message);
  return absl::OkStatus();
}

}  // namespace sluice
