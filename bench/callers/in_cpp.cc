// Times each way in which a C++ service may hold its records. See ../clients.py.
// Its objects are generated messages, and results from JSON text stay text.
#include <simdjson.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <exception>
#include <fstream>
#include <functional>
#include <iostream>
#include <map>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "orders.pb.h"
#include "sluice/client.h"

namespace {

namespace client = sluice::client;
namespace v1 = sluice::v1;
using callers::Order;
using callers::Total;
// Does the work, and gives the number of results.
using Work = std::function<size_t()>;
using Sums = std::map<std::string, double, std::less<>>;

// An input with more records goes as a stream.
constexpr size_t kMostUnaryRecords = 1000;

void Require(const absl::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.ToString());
}

bool IsKept(std::string_view status, double total) { return status == "active" && total > 100; }

void AddTo(Sums& sums, std::string_view status, double total) {
  const auto found = sums.find(status);
  (found != sums.end() ? found->second : sums[std::string(status)]) += total;
}

class Caller {
 public:
  explicit Caller(std::span<char*> words)
      : runs_(std::stoul(words[3])), filter_(words[4]), total_(words[5]) {
    std::ifstream lines(std::string(words[1]) + "/orders.ndjson");
    std::ifstream messages(std::string(words[1]) + "/orders.bin");
    serialized_.resize(std::stoul(words[2]));
    std::string line;
    for (std::string& message : serialized_) {
      std::getline(lines, line);
      (text_ += line) += '\n';
      std::array<char, sizeof(uint32_t)> prefix{};
      messages.read(prefix.data(), prefix.size());
      uint32_t size = 0;
      std::memcpy(&size, prefix.data(), sizeof size);
      message.resize(size);
      messages.read(message.data(), size);
    }
    text_.reserve(text_.size() + simdjson::SIMDJSON_PADDING);
  }

  void FromText() {
    const auto total = [&] {
      Sums sums;
      ForEachLine([&](auto, auto status, double amount) { AddTo(sums, status, amount); });
      return sums.size();
    };
    const auto filter = [&] {
      std::string kept;
      size_t count = 0;
      ForEachLine([&](auto line, auto status, double amount) {
        if (!IsKept(status, amount)) return;
        kept += line;
        ++count;
      });
      return count;
    };
    Compare("total\tJSON text", total, [&] { return CallWithText(total_); });
    Compare("filter\tJSON text", filter, [&] { return CallWithText(filter_); });
  }

  void FromSerialized() {
    const auto total = [&] {
      Sums sums;
      for (Order order; const std::string& bytes : serialized_)
        if (order.ParseFromString(bytes)) AddTo(sums, order.status(), order.total());
      return sums.size();
    };
    const auto filter = [&] {
      std::vector<Order> kept;
      for (Order order; const std::string& bytes : serialized_) {
        if (order.ParseFromString(bytes) && IsKept(order.status(), order.total()))
          kept.push_back(order);
      }
      return kept.size();
    };
    Compare("total\tserialized messages", total, [&] { return Call<Total>(total_, serialized_); });
    Compare("filter\tserialized messages", filter,
            [&] { return Call<Order>(filter_, serialized_); });
  }

  void FromObjects() {
    std::vector<Order> orders;
    orders.reserve(serialized_.size());
    for (const std::string& bytes : serialized_) orders.emplace_back().ParseFromString(bytes);
    const auto filter = [&] {
      std::vector<const Order*> kept;
      for (const Order& order : orders)
        if (IsKept(order.status(), order.total())) kept.push_back(&order);
      return kept.size();
    };
    Compare("filter\tobjects", filter, [&] { return Call<Order>(filter_, orders); });
  }

 private:
  template <typename Visit>
  void ForEachLine(const Visit& visit) {
    for (size_t start = 0; start < text_.size();) {
      const std::string_view line(&text_[start], text_.find('\n', start) + 1 - start);
      simdjson::ondemand::document order = parser_.iterate(line, text_.capacity() - start);
      const std::string_view status = order["status"];
      visit(line, status, order["total"].get_double().value());
      start += line.size();
    }
  }

  size_t CallWithText(const std::string& pipeline) {
    if (serialized_.size() <= kMostUnaryRecords)
      return client_.Transform(pipeline, text_).value().report().records_out();
    v1::Job job;
    job.set_source(pipeline);
    std::string results;
    size_t count = 0;
    const auto on_batch = [&](const v1::Batch& batch) {
      results += batch.json();
      return absl::OkStatus();
    };
    const auto on_report = [&](const v1::Report& report) {
      count = report.records_out();
      return absl::OkStatus();
    };
    const auto stream = client_.Open(job, {on_batch, on_report});
    Require(stream->SendJson(text_));
    Require(stream->Finish());
    return count;
  }

  template <typename Result, typename Records>
  size_t Call(const std::string& pipeline, const Records& records) {
    v1::TransformRequest request;
    request.mutable_job()->set_source(pipeline);
    client::SetInputType<Order>(*request.mutable_job());
    if (records.size() <= kMostUnaryRecords) {
      *request.add_inputs() = client::BatchOf(records);
      return client_.Transform<Result>(std::move(request)).value().records.size();
    }
    client::SetOutputType<Result>(*request.mutable_job());
    std::vector<Result> results;
    const auto on_batch = [&](const v1::Batch& batch) {
      return client::ParseMessages(batch, results);
    };
    const auto stream = client_.Open(request.job(), {on_batch, nullptr});
    Require(stream->SendMessages(records));
    Require(stream->Finish());
    return results.size();
  }

  void Compare(std::string_view name, const Work& loop, const Work& call) const {
    const auto timed = [](const Work& work, std::vector<double>& samples) {
      const auto start = std::chrono::steady_clock::now();
      const size_t count = work();
      samples.push_back(
          std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
      return count;
    };
    std::vector<double> plain;
    std::vector<double> called;
    while (plain.size() < runs_) {
      if (const size_t count = timed(loop, plain); timed(call, called) != count)
        throw std::runtime_error("the loop and Sluice disagree");
    }
    std::ranges::sort(plain);
    std::ranges::sort(called);
    std::cout << name << '\t' << plain[runs_ / 2] << '\t' << called[runs_ / 2] << '\n';
  }

  size_t runs_;
  std::string filter_;
  std::string total_;
  std::string text_;
  std::vector<std::string> serialized_;
  simdjson::ondemand::parser parser_;
  client::Client client_;
};

}  // namespace

int main(int count, char** words) try {
  if (count != 6) throw std::runtime_error("run this through ./dev bench clients");
  Caller caller({words, static_cast<size_t>(count)});
  caller.FromText();
  caller.FromSerialized();
  caller.FromObjects();
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
