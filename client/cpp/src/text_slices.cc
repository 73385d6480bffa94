#include "text_slices.h"

#include <google/protobuf/io/coded_stream.h>
#include <google/protobuf/wire_format_lite.h>

#include <array>
#include <cstdint>
#include <string>
#include <utility>

namespace sluice::client {
namespace {

using google::protobuf::io::CodedInputStream;
using google::protobuf::io::CodedOutputStream;

// Of a length-delimited field.
constexpr uint32_t TagOf(int number) { return static_cast<uint32_t>(number) << 3 | 2; }

std::string StartOfField(int number, size_t size) {
  std::array<uint8_t, 16> bytes{};
  return {bytes.data(), CodedOutputStream::WriteVarint64ToArray(
                            size, CodedOutputStream::WriteTagToArray(TagOf(number), bytes.data()))};
}

}  // namespace

grpc::ByteBuffer SerializeWithText(v1::Batch header, absl::string_view text,
                                   std::shared_ptr<const void> owner) {
  using Owner = std::shared_ptr<const void>;
  const int number = header.has_csv() ? v1::Batch::kCsvFieldNumber : v1::Batch::kJsonFieldNumber;
  header.clear_content();
  const std::string start = header.SerializeAsString() + StartOfField(number, text.size());
  const std::array slices = {
      grpc::Slice(StartOfField(v1::StreamRequest::kBatchFieldNumber, start.size() + text.size()) +
                  start),
      grpc::Slice(
          const_cast<char*>(text.data()), text.size(),
          [](void* kept) { delete static_cast<Owner*>(kept); }, new Owner(std::move(owner)))};
  return {slices.data(), slices.size()};
}

bool ParseAroundText(const std::vector<grpc::Slice>& slices, v1::Batch& header,
                     std::vector<absl::string_view>& text) {
  size_t size = 0;
  text.clear();
  for (const grpc::Slice& slice : slices)
    size += text.emplace_back(reinterpret_cast<const char*>(slice.begin()), slice.size()).size();
  if (text.empty()) return false;

  CodedInputStream input(slices.front().begin(), static_cast<int>(slices.front().size()));
  const auto reaches_end = [&] {
    uint32_t length = 0;
    return input.ReadVarint32(&length) && input.CurrentPosition() + size_t{length} == size;
  };
  if (input.ReadTag() != TagOf(v1::StreamResponse::kBatchFieldNumber) || !reaches_end())
    return false;
  const int begin = input.CurrentPosition();
  while (true) {
    const int end = input.CurrentPosition();
    const uint32_t tag = input.ReadTag();
    const bool is_csv = tag == TagOf(v1::Batch::kCsvFieldNumber);
    if (is_csv || tag == TagOf(v1::Batch::kJsonFieldNumber)) {
      if (!reaches_end() || !header.ParseFromArray(text.front().data() + begin, end - begin))
        return false;
      (is_csv ? header.mutable_csv() : header.mutable_json())->clear();
      text.front().remove_prefix(input.CurrentPosition());
      return true;
    }
    if (!google::protobuf::internal::WireFormatLite::SkipField(&input, tag)) return false;
  }
}

}  // namespace sluice::client
