// Calls with messages, written and read as protobuf's text format.
#pragma once

#include <gmock/gmock.h>
#include <google/protobuf/text_format.h>
#include <gtest/gtest.h>

#include <map>
#include <string>
#include <vector>

#include "tests/engine/harness.h"
#include "tests/messages/schema.h"

namespace sluice {

using Texts = std::vector<std::string>;

struct Answer {
  const Texts& main() { return outputs[""]; }
  std::string warnings() const {
    std::string all;
    for (const v1::Warning& warning : report.warnings()) all += warning.message() + "\n";
    return all;
  }

  // Messages, or JSON texts.
  std::map<std::string, Texts> outputs;
  std::string error;
  v1::Report report;
};

class MessageCalls : public testing::Test {
 protected:
  explicit MessageCalls(const std::string& source) : schema_(source) {}

  std::string Bytes(const std::string& type, const std::string& text) {
    const std::unique_ptr<pb::Message> message = schema_.New(type);
    pb::TextFormat::Parser parser;
    parser.AllowPartialMessage(true);
    EXPECT_TRUE(parser.ParseFromString(text, message.get())) << text;
    return message->SerializePartialAsString();
  }

  Texts Show(const std::string& type, const Texts& messages) {
    Texts texts;
    for (const std::string& bytes : messages) {
      const std::unique_ptr<pb::Message> message = schema_.Parse(type, bytes);
      texts.push_back(message == nullptr ? "invalid" : message->ShortDebugString());
    }
    return texts;
  }

  void Send(const Texts& messages, const std::string& name = "") {
    v1::Batch& batch = *request_.add_inputs();
    batch.set_name(name);
    batch.mutable_messages()->mutable_messages()->Assign(messages.begin(), messages.end());
  }

  // With what was sent since the last run.
  Answer Run(const std::string& pipeline, v1::Encoding encoding = v1::ENCODING_UNSPECIFIED) {
    v1::TransformRequest request = std::exchange(request_, {});
    request.mutable_job()->set_source(pipeline);
    request.mutable_job()->set_encoding(encoding);
    request.mutable_job()->set_descriptors(schema_.descriptors);
    Engine engine(limits_, threads_);
    const absl::StatusOr<v1::TransformResponse> response = TransformMessages(engine, request);
    if (!response.ok()) return {.error = std::string(response.status().message())};
    Answer answer{.report = response->report()};
    for (const v1::Batch& batch : response->outputs()) {
      const auto& list =
          batch.has_messages() ? batch.messages().messages() : batch.documents().documents();
      Texts& output = answer.outputs[batch.name()];
      output.insert(output.end(), list.begin(), list.end());
    }
    return answer;
  }

  Schema schema_;
  v1::TransformRequest request_;
  Limits limits_;
  size_t threads_ = 1;
};

}  // namespace sluice
