#include "rpc/batch_wire.h"

#include <google/protobuf/stubs/logging.h>
#include <gtest/gtest.h>

#include <optional>
#include <string>
#include <vector>

#include "sluice/v1/call.pb.h"
#include "tests/random.h"

namespace sluice {
namespace {

constexpr int kInputs = v1::TransformRequest::kInputsFieldNumber;

std::string Flat(const grpc::ByteBuffer& buffer) {
  grpc::Slice slice;
  EXPECT_TRUE(buffer.DumpToSingleSlice(&slice).ok());
  return {slice.begin(), slice.end()};
}

// The message that the server finds in `bytes`, when they come in slices of up to `most`.
std::optional<std::string> Received(absl::string_view bytes, size_t most, Random& random) {
  std::vector<grpc::Slice> slices;
  for (; slices.empty() || !bytes.empty(); bytes.remove_prefix(slices.back().size()))
    slices.emplace_back(std::string(bytes.substr(0, random.Below(most + 1))));
  grpc::ByteBuffer buffer(slices.data(), slices.size());
  slices.clear();
  std::vector<Batch> batches;
  v1::TransformRequest message;
  if (!ExtractBatches(buffer, kInputs, batches) || !message.ParseFromString(Flat(buffer)))
    return std::nullopt;
  EXPECT_TRUE(message.inputs().empty());
  buffer.Clear();
  for (const Batch& batch : batches) *message.add_inputs() = batch.ToProto();
  return message.SerializeAsString();
}

v1::Batch AnyBatch(Random& random) {
  v1::Batch batch;
  batch.set_name(random.OneOf({"", "t"}));
  batch.set_origin(random.OneOf({"", "orders.json"}));
  batch.set_continues(random.OneIn(2));
  if (random.OneIn(4)) batch.mutable_places()->add_positions(-7);
  const std::string text(random.Below(random.OneIn(8) ? 20'000 : 200), 'x');
  const size_t encoding = random.Below(5);
  if (encoding == 0) batch.set_json(random.OneIn(4) ? "" : text + random.Object(2));
  if (encoding == 1) batch.mutable_documents()->add_documents(text);
  if (encoding == 2) batch.mutable_records()->add_records()->add_fields()->set_name(text);
  if (encoding == 3) batch.mutable_structs()->add_values()->set_string_value(text);
  return batch;
}

TEST(BatchWireTest, AMessageMayBeCutIntoSlicesAnywhere) {
  ForSeeds(200, [](Random& random) {
    v1::TransformRequest message;
    if (!random.OneIn(4)) message.mutable_job()->set_source("- none");
    while (!random.OneIn(3)) *message.add_inputs() = AnyBatch(random);
    const std::string bytes = message.SerializeAsString();
    for (const size_t most : {1, 7, 300, 100'000}) EXPECT_EQ(Received(bytes, most, random), bytes);
  });
}

TEST(BatchWireTest, FieldsThatComeTwiceMergeAsInProtobuf) {
  ForSeeds(200, [](Random& random) {
    v1::Places twice;
    twice.add_orders(AnyBatch(random).SerializeAsString());
    *twice.mutable_orders(0) += AnyBatch(random).SerializeAsString();
    std::string bytes = twice.SerializeAsString();
    bytes[0] = kInputs << 3 | 2;
    v1::TransformRequest expected;
    ASSERT_TRUE(expected.ParseFromString(bytes));
    EXPECT_EQ(Received(bytes, 9, random), expected.SerializeAsString());
  });
}

TEST(BatchWireTest, RefusesWhatProtobufRefuses) {
  const google::protobuf::LogSilencer silencer;
  v1::TransformRequest message;
  message.mutable_job()->set_source("- none");
  message.add_inputs()->set_json("{}");
  message.mutable_inputs(0)->set_name("t");
  message.add_inputs()->set_json("[]");
  const std::string whole = message.SerializeAsString();
  Random random(0);
  for (size_t size = 0; size < whole.size(); ++size) {
    const std::string bytes = whole.substr(0, size);
    EXPECT_EQ(Received(bytes, 3, random).has_value(), message.ParseFromString(bytes)) << size;
  }
}

TEST(BatchWireTest, WhatIsSentIsWhatProtobufWouldSend) {
  ForSeeds(200, [](Random& random) {
    v1::TransformRequest rest;
    rest.mutable_job()->set_source("- none");
    v1::TransformRequest expected = rest;
    std::vector<Batch> batches;
    while (!random.OneIn(3)) {
      v1::Batch message = AnyBatch(random);
      if (message.content_case() == v1::Batch::CONTENT_NOT_SET) continue;
      Batch& batch = batches.emplace_back(Batch::FromProto(*expected.add_inputs() = message));
      const SharedBytes whole = batch.WholeContent();
      const size_t cut = random.Below(whole.view.size() + 1);
      batch.content = {{whole.owner, whole.view.substr(0, cut)},
                       {whole.owner, whole.view.substr(cut)}};
    }
    const grpc::ByteBuffer sent = SerializeWithBatches(rest, kInputs, batches);
    batches.clear();
    v1::TransformRequest parsed;
    ASSERT_TRUE(parsed.ParseFromString(Flat(sent)));
    EXPECT_EQ(parsed.SerializeAsString(), expected.SerializeAsString());
  });
}

}  // namespace
}  // namespace sluice
