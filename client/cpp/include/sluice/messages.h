// The caller's own protobuf messages as records. Naming a type adds its descriptors to the job.
#pragma once

#include <google/protobuf/descriptor.h>
#include <google/protobuf/message.h>

#include <concepts>
#include <cstddef>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "sluice/v1/call.pb.h"

namespace sluice::client {

template <typename T>
concept Generated = std::derived_from<T, google::protobuf::Message>;

// Generated messages, or the serialized bytes of each.
template <typename T>
concept MessageRange = Generated<std::ranges::range_value_t<T>> ||
                       std::convertible_to<std::ranges::range_value_t<T>, std::string_view>;

template <Generated Result>
struct Results {
  // The main output.
  std::vector<Result> records;
  // It has the named outputs and the report.
  v1::TransformResponse response;
};

// Sends the type's file, its imports and the files that extend them. Call it yourself only for a
// type that the job doesn't name, such as one inside an `Any`.
void AddDescriptors(v1::Job& job, const google::protobuf::Descriptor& type);

// Names the type of the main input, or of a table.
void SetInputType(v1::Job& job, const google::protobuf::Descriptor& type,
                  const std::string& table = "");
template <Generated Message>
void SetInputType(v1::Job& job, const std::string& table = "") {
  SetInputType(job, *Message::descriptor(), table);
}

// Asks for results as messages, and names the type of the main output or of a named one.
void SetOutputType(v1::Job& job, const google::protobuf::Descriptor& type,
                   const std::string& output = "");
template <Generated Message>
void SetOutputType(v1::Job& job, const std::string& output = "") {
  SetOutputType(job, *Message::descriptor(), output);
}

// These return about how many bytes the batch grew by.
size_t AddMessage(const google::protobuf::Message& message, v1::Batch& batch);
// A view of a null pointer, such as a Kafka tombstone, is a bad record at its position. A message
// whose fields all have their defaults is "".
size_t AddMessage(std::string_view serialized, v1::Batch& batch);

template <MessageRange Messages>
v1::Batch BatchOf(Messages&& messages, const std::string& table = "",
                  const std::string& source = "") {
  v1::Batch batch;
  batch.set_name(table);
  batch.set_source(source);
  batch.mutable_messages();
  for (const auto& message : messages) AddMessage(message, batch);
  return batch;
}

// Adds to the main input or to a table, from one of the job's sources if it has any. Serialized
// messages also need SetInputType().
template <MessageRange Messages>
void AddInput(v1::TransformRequest& request, Messages&& messages, const std::string& table = "",
              const std::string& source = "") {
  using Message = std::ranges::range_value_t<Messages>;
  if constexpr (Generated<Message>) SetInputType<Message>(*request.mutable_job(), table);
  *request.add_inputs() = BatchOf(messages, table, source);
}

// Appends the batch's messages to `messages`.
template <Generated Message>
absl::Status ParseMessages(const v1::Batch& batch, std::vector<Message>& messages) {
  if (!batch.has_messages() && batch.content_case() != v1::Batch::CONTENT_NOT_SET)
    return absl::FailedPreconditionError("the output has no type, so it came as JSON");
  for (const std::string& bytes : batch.messages().messages()) {
    if (!messages.emplace_back().ParseFromString(bytes))
      return absl::DataLossError("a result is no " + Message::descriptor()->full_name());
  }
  return absl::OkStatus();
}

// The records of one output.
template <Generated Message>
absl::StatusOr<std::vector<Message>> MessagesOf(const v1::TransformResponse& response,
                                                std::string_view output = "") {
  std::vector<Message> messages;
  for (const v1::Batch& batch : response.outputs()) {
    if (batch.name() != output) continue;
    if (absl::Status parsed = ParseMessages(batch, messages); !parsed.ok()) return parsed;
  }
  return messages;
}

}  // namespace sluice::client
