// Serialises a stream's requests without copying their JSON, which is most of their bytes.
#pragma once

#include <google/protobuf/io/coded_stream.h>
#include <grpcpp/support/byte_buffer.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "sluice/v1/call.pb.h"
#include "sluice/v1/record.pb.h"

namespace sluice::client {

// gRPC takes over the batch's JSON or CSV, and frees it once it is sent.
inline grpc::ByteBuffer SerializeRequest(v1::StreamRequest request) {
  using google::protobuf::io::CodedOutputStream;
  if (request.batch().json().empty() && request.batch().csv().empty()) {
    const grpc::Slice whole(request.SerializeAsString());
    return {&whole, 1};
  }
  v1::Batch& batch = *request.mutable_batch();
  const auto number = static_cast<uint32_t>(batch.content_case());
  auto* text =
      new std::string(std::move(*(batch.has_csv() ? batch.mutable_csv() : batch.mutable_json())));
  batch.clear_content();
  // The start of a length-delimited field.
  const auto field = [](uint32_t number, size_t size) {
    std::array<uint8_t, 16> bytes{};
    uint8_t* end = CodedOutputStream::WriteVarint64ToArray(
        size, CodedOutputStream::WriteTagToArray(number << 3 | 2, bytes.data()));
    return std::string(bytes.data(), end);
  };
  const std::string rest = batch.SerializeAsString() + field(number, text->size());
  const std::array slices = {
      grpc::Slice(field(v1::StreamRequest::kBatchFieldNumber, rest.size() + text->size()) + rest),
      grpc::Slice(
          text->data(), text->size(), [](void* owner) { delete static_cast<std::string*>(owner); },
          text)};
  return {slices.data(), slices.size()};
}

}  // namespace sluice::client
