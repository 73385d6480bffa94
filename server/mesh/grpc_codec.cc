#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "base/buffer.h"
#include "base/status_macros.h"
#include "codec/list_decoder.h"
#include "mesh/body_codec.h"
#include "mesh/gunzip.h"
#include "mesh/refusal.h"

namespace sluice::mesh {
namespace {

// Before each message stand a flag, and its size in four bytes with the highest first.
constexpr size_t kPrefixBytes = 5;
constexpr char kPlainFlag = 0;
constexpr char kCompressedFlag = 1;

size_t SizeInPrefix(absl::string_view frame) {
  return __builtin_bswap32(LoadAt<uint32_t>(frame.data() + 1));
}

void AppendFrame(absl::string_view message, std::string& out) {
  out += kPlainFlag;
  for (const int shift : {24, 16, 8, 0}) out += static_cast<char>(message.size() >> shift);
  out.append(message.data(), message.size());
}

class GrpcCodec final : public BodyCodec {
 public:
  GrpcCodec(const BodyType& type, const Limits& limits) : limits_(limits) {
    if (type.has_gzipped_messages) gunzip_.emplace(limits);
  }

  v1::Encoding encoding() const override { return v1::ENCODING_MESSAGES; }

  absl::StatusOr<Batch> Read(Pieces pieces, bool is_last) override {
    for (const SharedBytes& piece : pieces) pending_.Append(piece.view);
    Buffer list;
    absl::string_view rest = pending_.view();
    while (rest.size() >= kPrefixBytes) {
      const char flag = rest.front();
      const size_t size = SizeInPrefix(rest);
      RETURN_IF_ERROR(CheckPrefix(flag, size));
      if (rest.size() < kPrefixBytes + size) break;
      RETURN_IF_ERROR(AppendElement(flag, rest.substr(kPrefixBytes, size), list));
      rest.remove_prefix(kPrefixBytes + size);
    }
    if (is_last && !rest.empty()) return Malformed("the body ends inside a gRPC message");
    if (list.empty()) return Batch();
    const SharedBytes kept_for_rest = pending_.Share();
    pending_.Append(rest);
    return Batch{.encoding = encoding(), .content = {list.Share()}};
  }

  std::string Write(const Batch& results) override {
    const SharedBytes list = results.WholeContent();
    std::string frames;
    frames.reserve(list.view.size() + kPrefixBytes);
    absl::string_view rest = list.view;
    for (absl::string_view message; TakeTagged(rest, kElementTag, message);)
      AppendFrame(message, frames);
    return frames;
  }

 private:
  absl::Status CheckPrefix(char flag, size_t size) const {
    if (flag != kPlainFlag && flag != kCompressedFlag)
      return Malformed("the body is not a series of gRPC messages");
    if (flag == kCompressedFlag && !gunzip_)
      return Malformed("a message is compressed, and `grpc-encoding` is not gzip");
    if (size > limits_.max_record) return Oversized(TooLarge("a message", limits_).message());
    return absl::OkStatus();
  }

  absl::Status AppendElement(char flag, absl::string_view message, Buffer& list) {
    return AppendNested(kElementTag, list, [&] {
      if (flag == kCompressedFlag) return gunzip_->Add(message, /*is_last=*/true, list);
      list.Append(message);
      return absl::OkStatus();
    });
  }

  const Limits& limits_;
  std::optional<Gunzip> gunzip_;
  // The start of a message whose end is still to come.
  Buffer pending_;
};

}  // namespace

std::unique_ptr<BodyCodec> NewGrpcCodec(const BodyType& type, const Limits& limits) {
  return std::make_unique<GrpcCodec>(type, limits);
}

}  // namespace sluice::mesh
