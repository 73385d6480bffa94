#include <gmock/gmock.h>
#include <google/protobuf/descriptor.pb.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "rpc/server.h"
#include "shop.pb.h"
#include "sluice/client.h"

namespace sluice::client {
namespace {

using shop::v1::Customer;
using shop::v1::Invoice;
using shop::v1::Order;
using testing::HasSubstr;

class MessagesTest : public testing::Test {
 protected:
  static std::vector<Order> Orders(int count) {
    std::vector<Order> orders(count);
    for (int i = 0; i < count; ++i) {
      orders[i].set_id(UINT64_MAX - i);
      orders[i].set_customer_id(i);
    }
    return orders;
  }

  const std::unique_ptr<Server> server_ = *Server::Start({});
  const Client client_{server_->InProcessChannel(), nullptr};
};

TEST_F(MessagesTest, TextCanBeSharedInBothDirections) {
  const auto text = std::make_shared<std::string>();
  for (int i = 0; i < 50'000; ++i) *text += "{\"n\":" + std::to_string(i) + "}\n";
  std::string results;
  const auto take = [&](const v1::Batch& batch, std::span<const absl::string_view> pieces) {
    EXPECT_TRUE(batch.has_json() && batch.json().empty());
    for (const absl::string_view piece : pieces) results += std::string(piece);
    return absl::OkStatus();
  };
  v1::Job job;
  job.set_source("- none");
  const std::unique_ptr<Stream> stream = client_.Open(job, {.on_text = take});
  v1::Batch batch;
  EXPECT_EQ(stream->SendShared(batch, *text, text).code(), absl::StatusCode::kInvalidArgument);
  batch.set_json("");
  EXPECT_TRUE(stream->SendShared(batch, *text, text).ok());
  EXPECT_TRUE(stream->Finish().ok());
  EXPECT_EQ(results, *text);
}

TEST_F(MessagesTest, NamingTheResultIsAllItTakes) {
  const Client& client = client_;
  const std::vector<Order> orders = Orders(2);
  const auto result = client.Transform<Invoice>("- map: {keep: id}", orders);
  ASSERT_TRUE(result.ok()) << result.status();
  ASSERT_EQ(result->records.size(), 2);
  EXPECT_EQ(result->records[0].id(), UINT64_MAX);
  EXPECT_THAT(std::string(client.Transform<Invoice>("- sort: idd", orders).status().message()),
              HasSubstr("`shop.v1.Order` has no field `idd`"));
}

TEST_F(MessagesTest, TakesTablesSerializedMessagesAndNamedOutputs) {
  std::vector<Customer> customers(1);
  customers[0].set_id(1);
  customers[0].set_name("Jo");
  std::vector<std::string> serialized = {"\x08"};
  for (const Order& order : Orders(2)) serialized.push_back(order.SerializeAsString());
  v1::TransformRequest request;
  v1::Job& job = *request.mutable_job();
  job.set_source(R"({on_error: reject, steps: [
      join: {table: c, key: customer_id, table_key: id, unmatched: lost}, map: {keep: name}]})");
  AddInput(request, customers, "c");
  AddInput(request, serialized);
  SetInputType<Order>(job);
  SetOutputType<Order>(job, "lost");
  google::protobuf::FileDescriptorSet sent;
  ASSERT_TRUE(sent.ParseFromString(job.descriptors()));
  EXPECT_EQ(sent.file_size(), 1);

  const auto result = client_.Transform<Invoice>(request);
  ASSERT_TRUE(result.ok()) << result.status();
  ASSERT_EQ(result->records.size(), 1);
  EXPECT_EQ(result->records[0].name(), "Jo");
  EXPECT_EQ(MessagesOf<Order>(result->response, "lost")->at(0).id(), UINT64_MAX);
  EXPECT_THAT(JsonOf(result->response, "rejects"), HasSubstr(R"("position":1)"));
  EXPECT_FALSE(MessagesOf<Order>(result->response, "rejects").ok());
}

TEST_F(MessagesTest, AnInputMayComeFromSeveralSources) {
  v1::TransformRequest request;
  for (const char* source : {"a", "b"}) {
    request.mutable_job()->add_sources()->set_name(source);
    AddInput(request, Orders(2), "", source);
    AddInput(request, std::vector<Customer>(1), "c");
  }
  request.mutable_job()->set_source(
      "- join: {table: c, key: customer_id, table_key: id, kind: semi}");
  EXPECT_EQ(request.job().types().tables_size(), 1);
  const auto result = client_.Transform<Order>(request);
  ASSERT_TRUE(result.ok()) << result.status();
  EXPECT_EQ(result->records.size(), 2);
}

TEST_F(MessagesTest, ATombstoneIsNoEmptyMessage) {
  v1::TransformRequest request;
  request.mutable_job()->set_source("{on_error: reject, steps: [none]}");
  SetInputType<Order>(*request.mutable_job());
  AddInput(request, std::vector<std::string_view>{"", std::string_view()});
  const auto result = client_.Transform<Order>(request);
  ASSERT_TRUE(result.ok()) << result.status();
  EXPECT_EQ(result->records.size(), 1);
  EXPECT_THAT(JsonOf(result->response, "rejects"), HasSubstr(R"("position":2)"));
}

TEST_F(MessagesTest, StreamsAnyNumber) {
  constexpr int kCount = 100'000;
  v1::Job job;
  job.set_source("- filter: customer_id % 2 == 1");
  SetInputType<Order>(job);
  std::vector<Order> odd;
  const auto stream = client_.Open(
      job, {.on_batch = [&](const v1::Batch& batch) { return ParseMessages(batch, odd); }});
  ASSERT_TRUE(stream->SendMessages(Orders(kCount)).ok());
  ASSERT_TRUE(stream->Finish().ok());
  ASSERT_EQ(odd.size(), kCount / 2);
  EXPECT_EQ(odd.back().customer_id(), kCount - 1);
}

}  // namespace
}  // namespace sluice::client
