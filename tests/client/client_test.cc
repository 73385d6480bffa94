#include "sluice/client.h"

#include <gmock/gmock.h>
#include <sys/socket.h>
#include <unistd.h>

#include <filesystem>
#include <semaphore>
#include <thread>

#include "absl/strings/str_cat.h"
#include "files/descriptor.h"
#include "rpc/server.h"

namespace sluice::client {
namespace {

using absl::StatusCode;
using testing::ElementsAre;
using testing::HasSubstr;

std::string Message(const absl::Status& status) { return std::string(status.message()); }

v1::Job JobOf(const std::string& pipeline) {
  v1::Job job;
  job.set_source(pipeline);
  return job;
}

std::string Records(size_t count) {
  std::string json;
  for (size_t i = 0; i < count; ++i) absl::StrAppend(&json, "{\"k\":1,\"n\":", i, "}\n");
  return json;
}

class ClientTest : public testing::Test {
 protected:
  void SetUp() override { Serve({}); }

  void Serve(const Limits& limits) {
    server_ = nullptr;
    auto server = Server::Start({.listen = {address_}, .limits = limits, .threads = 2});
    ASSERT_TRUE(server.ok()) << server.status();
    server_ = *std::move(server);
    client_ = Client({address_});
  }

  // Notes each batch and report in `seen_`, and signals `arrived_`.
  std::unique_ptr<Stream> Open(const std::string& pipeline, const CallOptions& options = {}) {
    const auto note = [this](std::string text) {
      seen_.push_back(std::move(text));
      arrived_.release();
      return absl::OkStatus();
    };
    return client_.Open(
        JobOf(pipeline),
        {[=](const v1::Batch& batch) { return note(batch.name() + batch.json()); },
         [=](const v1::Report& report) {
           return note(absl::StrCat("report ", report.id(), " of ", report.records_in()));
         }},
        options);
  }

  const std::string address_ =
      absl::StrCat("unix:", testing::TempDir(), "sluice-client-", getpid());
  std::unique_ptr<Server> server_;
  Client client_;
  std::vector<std::string> seen_;
  std::counting_semaphore<> arrived_{0};
};

TEST_F(ClientTest, TransformsASmallBatch) {
  const auto response =
      client_.Transform("- filter: {where: n > 1, otherwise: rest}", R"({"n":1} {"n":2})");
  ASSERT_TRUE(response.ok()) << response.status();
  EXPECT_EQ(JsonOf(*response), "{\"n\":2}\n");
  EXPECT_EQ(JsonOf(*response, "rest"), "{\"n\":1}\n");
  EXPECT_EQ(response->report().steps(0).filtered(), 1);
}

TEST_F(ClientTest, BothEndsOfItsSocketHaveWideBuffers) {
  const auto buffer_of = [](int socket) {
    int bytes = 0;
    socklen_t size = sizeof bytes;
    getsockopt(socket, SOL_SOCKET, SO_SNDBUF, &bytes, &size);
    return bytes;
  };
  ASSERT_TRUE(client_.Transform("- none", "{}").ok());
  const FileDescriptor usual(socket(AF_UNIX, SOCK_STREAM, 0));
  int wide = 0;
  for (const auto& open : std::filesystem::directory_iterator("/proc/self/fd"))
    wide += buffer_of(std::stoi(open.path().filename())) > buffer_of(usual.number()) ? 1 : 0;
  EXPECT_GE(wide, 2);
}

TEST_F(ClientTest, TakesATypedPipelineAndTypedParameters) {
  v1::TransformRequest request;
  v1::Pipeline& pipeline = *request.mutable_job()->mutable_definition();
  pipeline.add_steps()->mutable_filter()->set_where("n == $n");
  pipeline.add_params()->set_name("n");
  v1::NamedValue& param = *request.mutable_job()->mutable_params()->add_fields();
  param.set_name("n");
  param.mutable_value()->set_int_value(2);
  request.add_inputs()->set_json(R"({"n":1} {"n":2})");
  EXPECT_EQ(JsonOf(client_.Transform(request).value()), "{\"n\":2}\n");
}

TEST_F(ClientTest, APollsTablesGoFirst) {
  v1::Job job = JobOf("- join: {table: t, key: k}");
  for (const char* name : {"a", "b"}) job.add_sources()->set_name(name);
  std::string results;
  const auto stream = client_.Open(job, {[&](const v1::Batch& batch) {
                                     results += batch.json();
                                     return absl::OkStatus();
                                   }});
  std::vector<v1::Batch> poll(3);
  poll[0].set_source("b");
  poll[0].set_json(R"({"k":2})");
  poll[1].set_name("t");
  poll[1].set_json(R"({"k":1} {"k":2})");
  poll[2].set_source("a");
  poll[2].set_json(R"({"k":1})");
  ASSERT_TRUE(stream->SendPoll(poll, {}).ok());
  ASSERT_TRUE(stream->SendJson(R"({"k":2})", "", "a").ok());
  ASSERT_TRUE(stream->Finish().ok());
  EXPECT_EQ(results, "{\"k\":2}\n{\"k\":1}\n{\"k\":2}\n");
}

TEST_F(ClientTest, ErrorsAreTyped) {
  const absl::Status status =
      client_.Transform("- none\n- map: {set: {m: n + 1}}", R"({"n":1} {})").status();
  EXPECT_EQ(status.code(), StatusCode::kInvalidArgument);
  const v1::Problem problem = ProblemOf(status).value_or(v1::Problem());
  EXPECT_EQ(problem.kind(), v1::PROBLEM_KIND_RECORD);
  EXPECT_EQ(problem.step(), "2:map");
  EXPECT_EQ(problem.position(), 2);
  EXPECT_EQ(client_.Transform("- join: {table: t, key: k}", "").status().code(),
            StatusCode::kNotFound);
  EXPECT_EQ(client_.Check(JobOf("\n- filtr: a")).value().problems(0).line(), 2);
}

TEST_F(ClientTest, ALongErrorStillArrives) {
  std::string emoji;
  for (int i = 0; i < 3000; ++i) emoji += "😀";
  const absl::Status status =
      client_.Transform("- filter_js: r => { throw r.s }", R"({"s":")" + emoji + "\"}").status();
  EXPECT_TRUE(ProblemOf(status).has_value()) << status;
}

TEST_F(ClientTest, StructsNeverRound) {
  v1::TransformRequest request;
  *request.mutable_job() = JobOf("- none");
  request.mutable_job()->set_encoding(v1::ENCODING_STRUCTS);
  request.add_inputs()->set_json(R"({"id":0.1} {"id":9007199254740993})");
  EXPECT_THAT(Message(client_.Transform(request).status()),
              HasSubstr("output, position 2: in `id`"));
  *request.mutable_job()->mutable_source() = "{on_error: reject, steps: [none]}";
  EXPECT_EQ(client_.Transform(request).value().report().rejected_output(), 1);
}

TEST_F(ClientTest, ABatchIsAnsweredWithoutMoreInput) {
  const auto stream = Open("- filter: n > 1\n- filter_js: r => true");
  ASSERT_TRUE(stream->SendJson(R"({"n":1} {"n":2})").ok());
  arrived_.acquire();
  EXPECT_THAT(seen_, ElementsAre("{\"n\":2}\n"));
  ASSERT_TRUE(stream->SendJson(R"({"n":"x"})").ok());
  while (!stream->ended()) std::this_thread::yield();
  EXPECT_THAT(Message(stream->Finish()), HasSubstr("position 3"));
}

TEST_F(ClientTest, DataSetsStartAfreshAndKeepTheirTables) {
  const auto stream = Open("- join: {table: t, key: k}\n- limit: 1");
  for (const absl::Status& status :
       {stream->SendJson(R"({"k":1,"v":1})", "t"), stream->SendJson(R"({"k":1} {"k":1})"),
        stream->Flush("a"), stream->SendJson(R"({"k":1})"), stream->Flush("b"),
        stream->SendJson(R"({"k":1,"v":2})", "t"), stream->SendJson(R"({"k":1})"),
        stream->Flush("c"), stream->Finish()}) {
    ASSERT_TRUE(status.ok()) << status;
  }
  const std::string first = "{\"k\":1,\"v\":1}\n";
  EXPECT_THAT(seen_, ElementsAre(first, "report a of 2", first, "report b of 1",
                                 "{\"k\":1,\"v\":2}\n", "report c of 1"));
}

TEST_F(ClientTest, CsvGoesInAndComesOut) {
  const auto stream = Open("- join: {table: t, key: k}");
  ASSERT_TRUE(stream->SendCsv("k;v\n1;x\n", "t").ok());
  ASSERT_TRUE(stream->SendJson(R"({"k":1})").ok());
  ASSERT_TRUE(stream->Finish().ok());
  EXPECT_THAT(seen_, ElementsAre("{\"k\":1,\"v\":\"x\"}\n", "report  of 1"));

  v1::TransformRequest request;
  request.mutable_job()->set_source("- filter: n > 1");
  request.add_inputs()->set_csv("n\n1\n2\n");
  const auto response = client_.Transform(request);
  ASSERT_TRUE(response.ok()) << response.status();
  EXPECT_EQ(CsvOf(*response), "n\n2\n");
}

TEST_F(ClientTest, ATableAfterTheInputIsOutOfOrder) {
  const auto stream = Open("- none");
  stream->SendJson("{}").IgnoreError();
  stream->SendJson("{}", "t").IgnoreError();
  EXPECT_EQ(stream->Finish().code(), StatusCode::kFailedPrecondition);
}

TEST_F(ClientTest, ALargeInputCannotDeadlock) {
  const std::string input = Records(1'000'000);
  const auto stream = Open("- none");
  ASSERT_TRUE(stream->SendJson(input).ok());
  ASSERT_TRUE(stream->Finish().ok());
  EXPECT_EQ(seen_.back(), "report  of 1000000");
  seen_.pop_back();
  std::string output;
  for (const std::string& batch : seen_) {
    EXPECT_LT(batch.size(), kMiB);
    output += batch;
  }
  EXPECT_TRUE(output == input);
}

TEST_F(ClientTest, AnOversizedMessageIsNotTheEndOfTheInput) {
  Serve({.max_record = kMiB});
  const auto stream = Open("- aggregate: {totals: {n: count()}}");
  ASSERT_TRUE(stream->SendJson("{}").ok());
  v1::Batch batch;
  batch.set_json(Records(400'000));
  stream->Send(batch).IgnoreError();
  EXPECT_EQ(stream->Finish().code(), StatusCode::kResourceExhausted);
  EXPECT_THAT(seen_, ElementsAre());
  EXPECT_THAT(
      Message(
          client_.Transform("- map: {constants: {padding: xxxxxxxxxxxxxxxxxxxx}}", Records(150'000))
              .status()),
      HasSubstr("use `Stream`"));
}

// The join has ten billion pairs, and the server takes one call at a time.
TEST_F(ClientTest, DeadlinesAndCancellationStopTheWork) {
  Serve({.max_calls = 1});
  const auto start_endless = [&](const CallOptions& options) {
    while (!client_.Transform("- none", "").ok()) std::this_thread::yield();
    absl::SleepFor(absl::Milliseconds(100));
    auto stream = Open("- join: {table: t, key: k, into: row}\n- filter: 'false'", options);
    stream->SendJson(Records(100'000), "t").IgnoreError();
    stream->SendJson(Records(100'000)).IgnoreError();
    return stream;
  };
  EXPECT_EQ(start_endless({.timeout = absl::Milliseconds(500)})->Finish().code(),
            StatusCode::kDeadlineExceeded);
  std::stop_source source;
  std::jthread stopper([&] {
    absl::SleepFor(absl::Seconds(1));
    source.request_stop();
  });
  EXPECT_EQ(start_endless({.stop = source.get_token()})->Finish().code(), StatusCode::kCancelled);
  while (!client_.Transform("- none", "").ok()) std::this_thread::yield();
}

TEST_F(ClientTest, AMessageWithoutRoomFailsItsOwnCallAlone) {
  Serve({.memory = 8 * kMiB});
  const auto small = Open("- none");
  v1::TransformRequest typed;
  *typed.mutable_job() = JobOf("- none");
  for (int i = 0; i < 300'000; ++i) typed.mutable_job()->mutable_params()->add_fields();
  EXPECT_THAT(Message(client_.Transform(typed).status()), HasSubstr("--memory"));
  EXPECT_THAT(Message(client_.Transform("- none", Records(600'000)).status()),
              HasSubstr("--memory"));
  EXPECT_TRUE(small->SendJson("{}").ok() && small->Finish().ok());
}

TEST_F(ClientTest, CallsPastTheLimitAreRefused) {
  Serve({.max_calls = 1});
  const auto stream = Open("- none");
  ASSERT_TRUE(stream->Flush("").ok());
  arrived_.acquire();
  EXPECT_THAT(Message(client_.Transform("- none", "").status()), HasSubstr("--max-calls"));
}

TEST_F(ClientTest, AStalledReaderIsCutOffButAnIdleStreamIsNot) {
  Serve({.stall_timeout = absl::Milliseconds(200)});
  const auto idle = Open("- none");
  ASSERT_TRUE(idle->SendJson("{}").ok());
  bool first = true;
  const auto stalled =
      client_.Open(JobOf("- join: {table: t, key: k, into: row}"), {[&](const v1::Batch&) {
                     if (std::exchange(first, false)) absl::SleepFor(absl::Seconds(4));
                     return absl::OkStatus();
                   }});
  stalled->SendJson(Records(10'000), "t").IgnoreError();
  stalled->SendJson(Records(10'000)).IgnoreError();
  EXPECT_THAT(Message(stalled->Finish()), HasSubstr("--stall-timeout"));
  EXPECT_TRUE(idle->Finish().ok());
}

TEST_F(ClientTest, ADistinctWarningIsLoggedOnceWithoutTheRecord) {
  const std::string secret = R"({"password": "hunter2"})";
  testing::internal::CaptureStderr();
  for (const std::string& json : {secret, secret + secret}) {
    EXPECT_TRUE(client_.Transform("- map: {remove: pasword}", json).ok());
    const auto stream = Open("- map: {remove: passwor}");
    stream->SendJson(json).IgnoreError();
    EXPECT_TRUE(stream->Finish().ok());
  }
  const std::string log = testing::internal::GetCapturedStderr();
  EXPECT_THAT(log, testing::MatchesRegex("sluice: warning: step 1:map: [^\n]*`pasword`[^\n]*\n"
                                         "sluice: warning: step 1:map: [^\n]*`passwor`[^\n]*\n"));
  EXPECT_THAT(log, testing::Not(testing::ContainsRegex("password|hunter2")));
}

TEST_F(ClientTest, TheOldestOfAThousandWarningsIsForgotten) {
  std::vector<std::string> lines;
  const Client client({.address = address_,
                       .log_warning = [&](absl::string_view line) { lines.emplace_back(line); }});
  const auto warn = [&](int number) {
    const std::string json = absl::StrCat(R"({"Key)", number, R"(": 1})");
    EXPECT_TRUE(client.Transform(absl::StrCat("- map: {remove: key", number, "}"), json).ok());
  };
  for (int number = 0; number <= 1000; ++number) warn(number);
  for (const int number : {1000, 1, 0}) warn(number);
  ASSERT_EQ(lines.size(), 1002);
  EXPECT_THAT(lines.back(), HasSubstr("`key0`"));
}

TEST_F(ClientTest, AHandlersErrorBecomesTheStatus) {
  const auto stream = client_.Open(
      JobOf("- none"), {[](const v1::Batch&) { return absl::DataLossError("disk full"); }});
  stream->SendJson("{}").IgnoreError();
  EXPECT_EQ(stream->Finish(), absl::DataLossError("disk full"));
}

TEST_F(ClientTest, ALostServerIsAFailureAndTheNextCallWorks) {
  const auto stream = Open("- none");
  ASSERT_TRUE(stream->SendJson("{}").ok());
  arrived_.acquire();
  const Client before = client_;
  Serve({});
  EXPECT_FALSE(stream->Finish().ok());
  EXPECT_TRUE(before.Transform("- none", "{}").ok());
}

}  // namespace
}  // namespace sluice::client
