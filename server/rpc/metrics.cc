#include "rpc/metrics.h"

#include <prometheus/counter.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

#include <algorithm>
#include <mutex>

#include "base/log.h"
#include "base/machine.h"
#include "base/status_macros.h"
#include "rpc/http_server.h"

namespace sluice {
namespace {

using prometheus::Counter;
using prometheus::Family;
using prometheus::Gauge;

class PrometheusMetrics final : public Metrics {
 public:
  explicit PrometheusMetrics(Engine& engine) : engine_(engine) {
    NewGauge("sluice_memory_limit_bytes", "The value of --memory.")
        .Set(static_cast<double>(engine.memory().limit()));
    // So that the first failure shows as an increase.
    for (const char* result : {"ok", "error"}) reloads_.Add({{"result", result}});
    http_.routes().Get("/metrics",
                       [this](const httplib::Request& /*request*/, httplib::Response& response) {
                         response.set_content(Text(), "text/plain; version=0.0.4; charset=utf-8");
                       });
    http_.routes().set_payload_max_length(0);
  }

  absl::Status Start(Address& address) { return http_.Start(address); }

  void StartCall() override { active_.Increment(); }

  void EndCall(const std::string& method, absl::StatusCode code, absl::Duration time) override {
    active_.Decrement();
    calls_.Add({{"method", method}, {"code", absl::StatusCodeToString(code)}}).Increment();
    latency_
        .Add({{"method", method}},
             prometheus::Histogram::BucketBoundaries{0.0005, 0.001, 0.0025, 0.01, 0.05, 0.25, 1, 5,
                                                     30, 300})
        .Observe(absl::ToDoubleSeconds(time));
  }

  void CountDataSet(const v1::Report& report, const v1::Report& earlier) override {
    if (!report.open()) data_sets_.Increment();
    warnings_.Increment(std::max(report.warnings_size() - earlier.warnings_size(), 0));
    CountRecords("input", "rejected", report.rejected_input() - earlier.rejected_input());
    CountRecords("output", "rejected", report.rejected_output() - earlier.rejected_output());
    const v1::StepReport& none = v1::StepReport::default_instance();
    for (int i = 0; i < report.steps_size(); ++i)
      CountStep(report.steps(i), i < earlier.steps_size() ? earlier.steps(i) : none);
    if (!earlier.tables().empty()) return;
    for (const v1::TableReport& table : report.tables()) {
      for (const v1::StepReport& step : table.steps()) CountStep(step, none);
    }
  }

  void CountReload(bool ok) override {
    reloads_.Add({{"result", ok ? "ok" : "error"}}).Increment();
  }

 private:
  Family<Counter>& NewCounters(const char* name, const char* help) {
    return prometheus::BuildCounter().Name(name).Help(help).Register(registry_);
  }
  Gauge& NewGauge(const char* name, const char* help) {
    return prometheus::BuildGauge().Name(name).Help(help).Register(registry_).Add({});
  }

  void CountRecords(const std::string& step, const char* outcome, uint64_t count) {
    if (count > 0)
      records_.Add({{"step", step}, {"outcome", outcome}}).Increment(static_cast<double>(count));
  }

  void CountStep(const v1::StepReport& step, const v1::StepReport& earlier) {
    CountRecords(step.operation(), "used", step.used() - earlier.used());
    CountRecords(step.operation(), "filtered", step.filtered() - earlier.filtered());
    CountRecords(step.operation(), "unmatched", step.unmatched() - earlier.unmatched());
    CountRecords(step.operation(), "duplicates", step.duplicates() - earlier.duplicates());
    CountRecords(step.operation(), "rejected", step.rejected() - earlier.rejected());
    spilled_.Increment(static_cast<double>(step.spilled_bytes() - earlier.spilled_bytes()));
  }

  std::string Text() {
    const std::lock_guard lock(scrape_mutex_);
    dropped_lines_.Increment(static_cast<double>(DroppedLogLines()) - dropped_lines_.Value());
    memory_.Set(static_cast<double>(engine_.memory().used()));
    resident_.Set(static_cast<double>(ResidentMemory()));
    disk_.Set(static_cast<double>(engine_.disk().used()));
    workers_.Set(static_cast<double>(engine_.scripts().size()));
    return prometheus::TextSerializer().Serialize(registry_.Collect());
  }

  Engine& engine_;
  std::mutex scrape_mutex_;
  prometheus::Registry registry_;
  Family<Counter>& calls_ =
      NewCounters("sluice_calls_total", "Calls that have ended, by method and status code.");
  Family<prometheus::Histogram>& latency_ = prometheus::BuildHistogram()
                                                .Name("sluice_call_duration_seconds")
                                                .Help("How long calls took.")
                                                .Register(registry_);
  Gauge& active_ = NewGauge("sluice_active_calls", "Calls being served.");
  Counter& data_sets_ =
      NewCounters("sluice_data_sets_total", "Data sets that have been completed.").Add({});
  Family<Counter>& records_ =
      NewCounters("sluice_records_total",
                  "Records of completed data sets, by the step's operation and their outcome.");
  Counter& warnings_ =
      NewCounters("sluice_warnings_total", "Warnings in the reports of completed data sets.")
          .Add({});
  Counter& dropped_lines_ =
      NewCounters("sluice_log_lines_dropped_total", "Log lines that standard error didn't take.")
          .Add({});
  Counter& spilled_ = NewCounters("sluice_spilled_bytes_total",
                                  "Bytes that steps of completed data sets wrote to disk.")
                          .Add({});
  Family<Counter>& reloads_ = NewCounters(
      "sluice_reloads_total", "Files under --config that were loaded or removed, by result.");
  Gauge& memory_ = NewGauge("sluice_memory_bytes", "Memory that counts toward --memory.");
  Gauge& resident_ =
      NewGauge("process_resident_memory_bytes", "Resident memory, without the script workers.");
  Gauge& disk_ = NewGauge("sluice_spill_bytes", "Bytes in spill files now.");
  Gauge& workers_ = NewGauge("sluice_script_workers", "Script workers, busy or idle.");
  HttpServer http_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Metrics>> Metrics::Serve(Address& address, Engine& engine) {
  auto metrics = std::make_unique<PrometheusMetrics>(engine);
  RETURN_IF_ERROR(metrics->Start(address));
  return metrics;
}

}  // namespace sluice
