// Times jobs on protobuf messages. messages.py runs it:
//
//     bench_messages SLUICE small|large ORDERS RUNS [JOB …]
//
// For each job it prints its name, an order's bytes, and the median seconds of Sluice, of generated
// code in this process, and of Sluice on the same records as JSON. It fails if their results
// differ.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/time/clock.h"
#include "sluice/client.h"
#include "workloads.h"

namespace bench {
namespace {

namespace client = sluice::client;
namespace v1 = sluice::v1;

void Require(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << status << "\n";
  std::quick_exit(1);
}

double SecondsSince(absl::Time start) { return absl::ToDoubleSeconds(absl::Now() - start); }

struct Call {
  Batches results;
  double seconds = 0;
};

// The batches are encoded beforehand, as the peer's are.
Call Stream(const client::Client& sluice, const v1::Job& job, Batches inputs) {
  Call call;
  const absl::Time start = absl::Now();
  const auto stream = sluice.Open(job, {.on_batch = [&](v1::Batch batch) {
                                    call.results.push_back(std::move(batch));
                                    return absl::OkStatus();
                                  }});
  for (v1::Batch& batch : inputs) Require(stream->Send(std::move(batch)));
  Require(stream->Finish());
  call.seconds = SecondsSince(start);
  return call;
}

v1::Job JobOf(const std::string& pipeline) {
  v1::Job job;
  job.set_source(pipeline);
  return job;
}

Batches ToJson(const client::Client& sluice, Batches messages,
               const google::protobuf::Descriptor& type) {
  v1::Job job = JobOf("- none");
  client::SetInputType(job, type);
  job.set_encoding(v1::ENCODING_JSON);
  const std::string name = messages.front().name();
  for (v1::Batch& batch : messages) batch.clear_name();
  Batches json = Stream(sluice, job, std::move(messages)).results;
  for (v1::Batch& batch : json) batch.set_name(name);
  return json;
}

// Each message as generated code writes it.
std::vector<std::string> Canonical(const Batches& batches, const Workload& workload) {
  const std::unique_ptr<google::protobuf::Message> message(workload.result->New());
  std::vector<std::string> messages;
  for (const v1::Batch& batch : batches) {
    for (const std::string& bytes : batch.messages().messages()) {
      if (!message->ParseFromString(bytes)) Require(absl::DataLossError("a result is malformed"));
      messages.push_back(message->SerializeAsString());
    }
  }
  return messages;
}

void Compare(const client::Client& sluice, const Workload& workload,
             const std::vector<std::string>& peers, const Batches& ours, Batches json) {
  Batches lists;
  for (const std::string& list : peers)
    lists.emplace_back().mutable_messages()->ParseFromString(list);
  const std::vector<std::string> expected = Canonical(lists, workload);
  v1::Job convert = JobOf("- none");
  client::SetOutputType(convert, *workload.result->GetDescriptor());
  if (expected.empty() || Canonical(ours, workload) != expected ||
      Canonical(Stream(sluice, convert, std::move(json)).results, workload) != expected) {
    Require(absl::DataLossError("the results of " + workload.name + " differ from the peer's"));
  }
}

Batches InputOf(const Workload& workload, const Inputs& inputs) {
  Batches batches = workload.joins ? inputs.customers : Batches();
  batches.insert(batches.end(), inputs.orders.begin(), inputs.orders.end());
  return batches;
}

// The medians for messages, the peer and JSON. The first run is for comparing, and isn't timed.
std::array<double, 3> Measure(const client::Client& sluice, const Workload& workload,
                              const Inputs& messages, const Inputs& json, size_t runs) {
  v1::Job typed = JobOf(workload.pipeline);
  client::SetInputType<Order>(typed);
  if (workload.joins) client::SetInputType<Customer>(typed, "customers");
  client::SetOutputType(typed, *workload.result->GetDescriptor());
  std::vector<double> ours;
  std::vector<double> peers;
  std::vector<double> texts;
  for (size_t run = 0; run <= runs; ++run) {
    const Call call = Stream(sluice, typed, InputOf(workload, messages));
    const absl::Time start = absl::Now();
    const std::vector<std::string> lists = workload.peer(messages);
    const double peer = SecondsSince(start);
    Call text = Stream(sluice, JobOf(workload.pipeline), InputOf(workload, json));
    if (run == 0) {
      Compare(sluice, workload, lists, call.results, std::move(text.results));
      continue;
    }
    ours.push_back(call.seconds);
    peers.push_back(peer);
    texts.push_back(text.seconds);
  }
  for (std::vector<double>* samples : {&ours, &peers, &texts}) std::ranges::sort(*samples);
  return {ours[runs / 2], peers[runs / 2], texts[runs / 2]};
}

int Main(const std::vector<std::string>& words) {
  constexpr size_t kFixedWords = 4;
  if (words.size() < kFixedWords) return 2;
  const client::Client sluice({words[0]});
  const size_t orders = std::stoul(words[2]);
  const Inputs messages = MakeInputs(orders, words[1] == "large");
  const Inputs json = {ToJson(sluice, messages.orders, *Order::descriptor()),
                       ToJson(sluice, messages.customers, *Customer::descriptor())};
  size_t bytes = 0;
  for (const v1::Batch& batch : messages.orders) {
    for (const std::string& order : batch.messages().messages()) bytes += order.size();
  }
  const std::span names = std::span(words).subspan(kFixedWords);
  for (const Workload& workload : Workloads()) {
    if (!names.empty() && std::ranges::count(names, workload.name) == 0) continue;
    const auto [ours, peer, text] = Measure(sluice, workload, messages, json, std::stoul(words[3]));
    std::cout << workload.name << " " << bytes / orders << " " << ours << " " << peer << " " << text
              << "\n";
  }
  return 0;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) { return bench::Main({argv + 1, argv + argc}); }
