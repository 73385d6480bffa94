#pragma once

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "engine/catalogue/engine.h"
#include "rpc/address.h"
#include "sluice/v1/report.pb.h"

namespace sluice {

// Prometheus metrics. No label holds a caller's text, so their number is bounded. Thread-safe.
class Metrics {
 public:
  // Serves them at /metrics, and fills in the port if it is 0. `engine` must outlive the result.
  static absl::StatusOr<std::unique_ptr<Metrics>> Serve(Address& address, Engine& engine);

  virtual ~Metrics() = default;

  virtual void StartCall() = 0;
  virtual void EndCall(const std::string& method, absl::StatusCode code, absl::Duration time) = 0;
  // Counts what is new since an `earlier` report of the same data set, which may be empty.
  virtual void CountDataSet(const v1::Report& report, const v1::Report& earlier) = 0;
  virtual void CountReload(bool ok) = 0;
};

}  // namespace sluice
