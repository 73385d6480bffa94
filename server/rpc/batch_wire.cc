#include "rpc/batch_wire.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/wire_format_lite.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <algorithm>
#include <array>
#include <memory>
#include <ranges>
#include <string>
#include <utility>

#include "base/limits.h"
#include "codec/codec.h"
#include "codec/wire.h"

namespace sluice {
namespace {

using google::protobuf::internal::WireFormatLite;
using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;
using google::protobuf::io::StringOutputStream;

// The start of a length-delimited field.
std::string FieldHeader(int number, size_t size) {
  std::array<char, 2 * kMaxVarintBytes> bytes{};
  return {bytes.data(),
          WriteVarint(size, WriteVarint(WireTag(number, WireType::kBytes), bytes.data()))};
}

// Keeps a message's bytes alive.
struct Received {
  std::shared_ptr<void> hold;
  // It must outlive the slices. Freeing their memory may wake gRPC's quota, which crashes unless
  // that happens within a call such as ByteBuffer's destructor makes.
  grpc::ByteBuffer message;
  std::vector<grpc::Slice> slices;
};

class Extractor {
 public:
  Extractor(grpc::ByteBuffer& message, std::shared_ptr<void> hold)
      : size_(static_cast<int>(message.Length())), reader_(&message), input_(&reader_) {
    received_->hold = std::move(hold);
    received_->message = message;
    message.Dump(&received_->slices);
  }

  // Reads fields up to `end`. It passes the length-delimited ones that `wants` to `take`, with
  // their ends, and copies the others to `rest`.
  bool ReadFields(int end, std::string& rest, auto wants, auto take) {
    StringOutputStream stream(&rest);
    CodedOutputStream output(&stream);
    while (input_.CurrentPosition() < end) {
      const uint32_t tag = input_.ReadTag();
      const int number = WireFormatLite::GetTagFieldNumber(tag);
      if (tag != WireTag(number, WireType::kBytes) || !wants(number)) {
        if (!WireFormatLite::SkipField(&input_, tag, &output)) return false;
        continue;
      }
      int size = 0;
      if (!input_.ReadVarintSizeAsInt(&size) || size > end - input_.CurrentPosition()) return false;
      if (!take(number, input_.CurrentPosition() + size)) return false;
    }
    return input_.CurrentPosition() == end;
  }

  bool ReadMessage(int number, std::string& rest, std::vector<Batch>& batches) {
    return ReadFields(
        size_, rest, [&](int found) { return found == number; },
        [&](int /*number*/, int end) { return ReadBatch(end, batches.emplace_back()); });
  }

  bool ReadHolders(std::span<const int> holders, int number, std::string& rest,
                   std::vector<SharedBytes>& pieces) {
    std::string emptied;
    const auto take_bytes = [&](int /*number*/, int end) {
      pieces.clear();
      return TakeUpTo(end, pieces);
    };
    const auto take_holder = [&](int holder, int end) {
      std::string others;
      if (!ReadFields(end, others, [&](int found) { return found == number; }, take_bytes))
        return false;
      emptied += FieldHeader(holder, others.size()) + others;
      return true;
    };
    const auto is_holder = [&](int found) { return std::ranges::count(holders, found) > 0; };
    if (!ReadFields(size_, rest, is_holder, take_holder)) return false;
    rest += emptied;
    return true;
  }

 private:
  bool ReadBatch(int end, Batch& batch) {
    std::string rest;
    v1::Encoding encoding = v1::ENCODING_UNSPECIFIED;
    std::vector<SharedBytes> content;
    const auto take = [&](int number, int content_end) {
      // As in protobuf, a list that is given twice is joined, and anything else is replaced.
      const v1::Encoding next = FindCodecOfField(number)->encoding;
      if (std::exchange(encoding, next) != next || CodecOf(next).is_text) content.clear();
      return TakeUpTo(content_end, content);
    };
    v1::Batch header;
    if (!ReadFields(end, rest, FindCodecOfField, take) || !header.ParseFromString(rest))
      return false;
    batch = Batch::FromProto(std::move(header));
    if (batch.file && encoding != v1::ENCODING_UNSPECIFIED) return false;
    batch.encoding = encoding;
    batch.content = std::move(content);
    return true;
  }

  bool TakeUpTo(int end, std::vector<SharedBytes>& pieces) {
    for (size_t at = input_.CurrentPosition(); at < static_cast<size_t>(end);
         at += pieces.back().view.size()) {
      while (slice_start_ + received_->slices[slice_].size() <= at)
        slice_start_ += received_->slices[slice_++].size();
      const grpc::Slice& slice = received_->slices[slice_];
      const absl::string_view bytes(reinterpret_cast<const char*>(slice.begin()), slice.size());
      pieces.push_back({received_, bytes.substr(at - slice_start_, end - at)});
    }
    return input_.Skip(end - input_.CurrentPosition());
  }

  const int size_;
  grpc::ProtoBufferReader reader_;
  CodedInputStream input_;
  const std::shared_ptr<Received> received_ = std::make_shared<Received>();
  // The slice that content was last taken from, and its offset.
  size_t slice_ = 0;
  size_t slice_start_ = 0;
};

// Puts a message together from text, which it copies, and content, which it shares.
class SliceWriter {
 public:
  void Append(absl::string_view text) { text_.append(text.data(), text.size()); }

  void Append(std::span<const SharedBytes> content) {
    for (const SharedBytes& piece : content) {
      if (piece.view.size() < 8 * kKiB) {
        Append(piece.view);
        continue;
      }
      if (!text_.empty()) slices_.emplace_back(std::exchange(text_, {}));
      slices_.emplace_back(
          const_cast<char*>(piece.view.data()), piece.view.size(),
          [](void* owner) { delete static_cast<SharedBytes*>(owner); }, new SharedBytes(piece));
    }
  }

  grpc::ByteBuffer Finish() {
    slices_.emplace_back(text_);
    return {slices_.data(), slices_.size()};
  }

 private:
  std::vector<grpc::Slice> slices_;
  // What is too short to be worth a slice of its own.
  std::string text_;
};

grpc::ByteBuffer BufferOf(const std::string& bytes) {
  const grpc::Slice slice(bytes);
  return {&slice, 1};
}

}  // namespace

bool ExtractBatches(grpc::ByteBuffer& message, int number, std::vector<Batch>& batches,
                    std::shared_ptr<void> hold) {
  std::string rest;
  if (!Extractor(message, std::move(hold)).ReadMessage(number, rest, batches)) return false;
  message = BufferOf(rest);
  return true;
}

grpc::ByteBuffer SerializeWithBatches(const google::protobuf::MessageLite& message, int number,
                                      std::span<const Batch> batches) {
  SliceWriter writer;
  for (const Batch& batch : batches) {
    const size_t size = batch.content_size();
    const std::string header = batch.HeaderToProto().SerializeAsString() +
                               FieldHeader(CodecOf(batch.encoding).field_number, size);
    writer.Append(FieldHeader(number, header.size() + size) + header);
    writer.Append(batch.content);
  }
  writer.Append(message.SerializeAsString());
  return writer.Finish();
}

bool ExtractBytes(grpc::ByteBuffer& message, std::span<const int> holders, int number,
                  std::vector<SharedBytes>& pieces, std::shared_ptr<void> hold) {
  std::string rest;
  if (!Extractor(message, std::move(hold)).ReadHolders(holders, number, rest, pieces)) return false;
  message = BufferOf(rest);
  return true;
}

grpc::ByteBuffer SerializeWithBytes(const google::protobuf::MessageLite& message,
                                    std::span<const int> path,
                                    std::span<const SharedBytes> pieces) {
  size_t size = 0;
  for (const SharedBytes& piece : pieces) size += piece.view.size();
  std::string headers;
  for (const int number : std::views::reverse(path))
    headers.insert(0, FieldHeader(number, headers.size() + size));
  // Where a message's field comes again, protobuf merges the two.
  SliceWriter writer;
  writer.Append(message.SerializeAsString() + headers);
  writer.Append(pieces);
  return writer.Finish();
}

}  // namespace sluice
