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

// gRPC takes over the batch's JSON, and frees it once it is sent.
inline grpc::ByteBuffer SerializeRequest(v1::StreamRequest request) {
  using google::protobuf::io::CodedOutputStream;
  if (request.batch().json().empty()) {
    const grpc::Slice whole(request.SerializeAsString());
    return {&whole, 1};
  }
  auto* json = new std::string(std::move(*request.mutable_batch()->mutable_json()));
  request.mutable_batch()->clear_json();
  // The start of a length-delimited field.
  const auto field = [](uint32_t number, size_t size) {
    std::array<uint8_t, 16> bytes{};
    uint8_t* end = CodedOutputStream::WriteVarint64ToArray(
        size, CodedOutputStream::WriteTagToArray(number << 3 | 2, bytes.data()));
    return std::string(bytes.data(), end);
  };
  const std::string rest =
      request.batch().SerializeAsString() + field(v1::Batch::kJsonFieldNumber, json->size());
  const std::array slices = {
      grpc::Slice(field(v1::StreamRequest::kBatchFieldNumber, rest.size() + json->size()) + rest),
      grpc::Slice(
          json->data(), json->size(), [](void* owner) { delete static_cast<std::string*>(owner); },
          json)};
  return {slices.data(), slices.size()};
}

}  // namespace sluice::client
