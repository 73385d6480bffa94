// For the server and the C++ client, which both send most of their bytes this way.
#pragma once

#include <google/protobuf/io/coded_stream.h>
#include <grpcpp/support/byte_buffer.h>

#include <array>
#include <string>
#include <utility>

#include "sluice/v1/record.pb.h"

namespace sluice::wire {

// Serialises a StreamRequest or StreamResponse. A batch's JSON is handed to gRPC, not copied.
template <typename Message>
grpc::ByteBuffer Serialize(Message message) {
  using google::protobuf::io::CodedOutputStream;
  if (message.batch().json().empty()) {
    const grpc::Slice whole(message.SerializeAsString());
    return {&whole, 1};
  }
  auto* json = new std::string(std::move(*message.mutable_batch()->mutable_json()));
  message.mutable_batch()->clear_json();
  // The start of a length-delimited field.
  const auto field = [](uint32_t number, size_t size) {
    std::array<uint8_t, 16> bytes{};
    uint8_t* end = CodedOutputStream::WriteVarint64ToArray(
        size, CodedOutputStream::WriteTagToArray(number << 3 | 2, bytes.data()));
    return std::string(bytes.data(), end);
  };
  const std::string rest =
      message.batch().SerializeAsString() + field(v1::Batch::kJsonFieldNumber, json->size());
  const std::array slices = {
      grpc::Slice(field(Message::kBatchFieldNumber, rest.size() + json->size()) + rest),
      grpc::Slice(
          json->data(), json->size(), [](void* owner) { delete static_cast<std::string*>(owner); },
          json)};
  return {slices.data(), slices.size()};
}

}  // namespace sluice::wire
