// Times small calls beside a bare gRPC echo, and a stream in each encoding. calls.py runs it:
//
//     bench_calls echo ADDRESS                  serves the echo
//     bench_calls latency SLUICE ECHO ORDERS    prints a row for each kind of small call
//     bench_calls idle SLUICE ECHO ORDERS       the same for calls to a server at rest
//     bench_calls encodings SLUICE PID ORDERS   prints a row for each encoding

#include <grpcpp/grpcpp.h>

#include <algorithm>
#include <cstdlib>
#include <ctime>
#include <fstream>
#include <iostream>
#include <string>
#include <tuple>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "codec/json_records.h"
#include "record/json/json_parser.h"
#include "sluice/client.h"
#include "sluice/v1/service.grpc.pb.h"

namespace sluice {
namespace {

constexpr const char* kFilter = R"(- filter: status == "active" && total > 100)";

void Require(const absl::Status& status) {
  if (status.ok()) return;
  std::cerr << status << "\n";
  std::abort();
}

class Echo final : public v1::TransformService::Service {
  grpc::Status Transform(grpc::ServerContext* /*context*/, const v1::TransformRequest* request,
                         v1::TransformResponse* response) override {
    *response->mutable_outputs() = request->inputs();
    return grpc::Status::OK;
  }
};

void ServeEcho(const std::string& address) {
  Echo echo;
  grpc::ServerBuilder()
      .AddListeningPort(address, grpc::InsecureServerCredentials())
      .RegisterService(&echo)
      .BuildAndStart()
      ->Wait();
}

std::vector<std::string> FirstLines(const std::string& path, size_t count) {
  std::vector<std::string> lines;
  std::ifstream file(path);
  for (std::string line; lines.size() < count && std::getline(file, line);)
    lines.push_back(line + "\n");
  return lines;
}

double Quantile(std::vector<double>& samples, double share) {
  std::ranges::sort(samples);
  return samples[static_cast<size_t>(share * static_cast<double>(samples.size() - 1))];
}

// Each call follows `pause` without any.
void Latency(const client::Client& sluice, const client::Client& echo, const char* name,
             const char* pipeline, const std::string& json, int calls,
             absl::Duration pause = absl::ZeroDuration()) {
  constexpr int kWarmUp = 50;
  v1::TransformRequest request;
  request.mutable_job()->set_source(pipeline);
  request.add_inputs()->set_json(json);
  std::vector<double> ours;
  std::vector<double> bare;
  for (int i = 0; i < kWarmUp + calls; ++i) {
    for (const client::Client* client : {&sluice, &echo}) {
      if (i >= kWarmUp) absl::SleepFor(pause);
      const absl::Time start = absl::Now();
      Require(client->Transform(request).status());
      if (i >= kWarmUp)
        (client == &sluice ? ours : bare)
            .push_back(absl::ToDoubleMilliseconds(absl::Now() - start));
    }
  }
  std::cout << "| " << name;
  for (const double share : {0.5, 0.99}) {
    const double a = Quantile(ours, share);
    const double b = Quantile(bare, share);
    std::cout << absl::StrFormat(" | %.3f ms | %.3f ms | %.2f", a, b, a / b);
  }
  std::cout << " |\n";
}

std::vector<v1::Batch> Encode(const std::vector<std::string>& lines, v1::Encoding encoding) {
  std::vector<v1::Batch> batches;
  for (std::span rest(lines); !rest.empty();) {
    const size_t count = std::min(rest.size(), 256 * kKiB / lines.front().size());
    absl::StatusOr<v1::Batch> batch = EncodeFromJson(rest.first(count), encoding, Limits());
    Require(batch.status());
    batches.push_back(*std::move(batch));
    rest = rest.subspan(count);
  }
  return batches;
}

absl::Duration ProcessorTime(pid_t process) {
  clockid_t clock{};
  timespec time{};
  if (clock_getcpuclockid(process, &clock) != 0 || clock_gettime(clock, &time) != 0)
    Require(absl::NotFoundError("the server has ended"));
  return absl::DurationFromTimespec(time);
}

// Returns how many records were kept.
uint64_t Filter(const client::Client& sluice, std::vector<v1::Batch>& batches) {
  uint64_t kept = 0;
  v1::Job job;
  job.set_source(kFilter);
  const auto stream = sluice.Open(job, {.on_report = [&](const v1::Report& report) {
                                    kept = report.records_out();
                                    return absl::OkStatus();
                                  }});
  for (v1::Batch& batch : batches) Require(stream->Send(std::move(batch)));
  Require(stream->Finish());
  return kept;
}

void Encodings(const client::Client& sluice, pid_t server, const std::vector<std::string>& lines) {
  const auto for_each_record = [&](absl::Duration time) {
    return absl::ToDoubleMicroseconds(time) / static_cast<double>(lines.size());
  };
  double json_server = 0;
  double json_whole = 0;
  for (const v1::Encoding encoding :
       {v1::ENCODING_JSON, v1::ENCODING_DOCUMENTS, v1::ENCODING_RECORDS, v1::ENCODING_STRUCTS}) {
    uint64_t kept = 0;
    std::vector<double> servers;
    std::vector<double> wholes;
    for (int run = 0; run < 3; ++run) {
      // They are encoded beforehand, as a service would hold them.
      std::vector<v1::Batch> batches = Encode(lines, encoding);
      const absl::Duration server_before = ProcessorTime(server);
      const absl::Time start = absl::Now();
      kept = Filter(sluice, batches);
      wholes.push_back(for_each_record(absl::Now() - start));
      servers.push_back(for_each_record(ProcessorTime(server) - server_before));
    }
    const double in_server = Quantile(servers, 0.5);
    const double whole = Quantile(wholes, 0.5);
    if (encoding == v1::ENCODING_JSON)
      std::tie(json_server, json_whole) = std::tie(in_server, whole);
    std::cout << absl::StrFormat("| `%s` | %d | %.2f µs | %.1f | %.2f µs | %.1f |\n",
                                 absl::AsciiStrToLower(v1::Encoding_Name(encoding).substr(9)), kept,
                                 in_server, in_server / json_server, whole, whole / json_whole);
  }
}

int Main(const std::vector<std::string>& words) {
  if (words.size() == 2 && words[0] == "echo") {
    ServeEcho(words[1]);
  } else if (words.size() == 4 && words[0] == "latency") {
    const client::Client sluice({words[1]});
    const client::Client echo({words[2]});
    Latency(sluice, echo, "filter, 100 records", kFilter,
            absl::StrJoin(FirstLines(words[3], 100), ""), 3000);
    Latency(sluice, echo, "script, 10 records", "- foreach_js: 'r => ({...r, net: r.total * 0.9})'",
            absl::StrJoin(FirstLines(words[3], 10), ""), 1000);
  } else if (words.size() == 4 && words[0] == "idle") {
    // Each server rests through its own pause and the other's: just over a second.
    Latency(client::Client({words[1]}), client::Client({words[2]}), "filter, 100 records", kFilter,
            absl::StrJoin(FirstLines(words[3], 100), ""), 15, absl::Milliseconds(515));
  } else if (words.size() == 4 && words[0] == "encodings") {
    Encodings(client::Client({words[1]}), std::stoi(words[2]), FirstLines(words[3], 100'000));
  } else {
    return 2;
  }
  return 0;
}

}  // namespace
}  // namespace sluice

int main(int argc, char** argv) { return sluice::Main({argv + 1, argv + argc}); }
