#pragma once

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "base/log.h"
#include "engine/catalogue/engine.h"
#include "rpc/metrics.h"
#include "rpc/security.h"
#include "rpc/server_call.h"

namespace sluice {

// What every call that uses the engine goes through: the token and the limits as it starts, the log
// and the metrics as it ends. Thread-safe.
class Admission {
 public:
  // What a handler knows better than gRPC does. It is read once the handler has ended.
  struct Notes {
    // In place of the call's own status.
    std::optional<absl::Status> status;
    // In place of those in the call's metadata, unless they are empty.
    std::string traceparent;
    std::string request_id;
    LogFields more;
  };

  // `metrics` may be null.
  Admission(Engine& engine, const Tokens& tokens, Metrics* metrics, bool logs_failures);

  // Admits the call, or else refuses it and returns false. Its end is logged and counted.
  bool Begin(const char* method, ServerCall& call, std::shared_ptr<const Notes> notes = nullptr);
  // As in Metrics.
  void CountDataSet(const v1::Report& report,
                    const v1::Report& earlier = v1::Report::default_instance()) const;

  // Whether every call has ended, and has sent all that it had.
  bool IsIdle() const { return open_calls_ == 0; }

 private:
  absl::Status Admit(const ServerCall& call);
  void Conclude(const char* method, const ServerCall& call, const absl::Status& call_status,
                const Notes& notes, absl::Time start) const;

  Engine& engine_;
  const Tokens& tokens_;
  Metrics* metrics_;
  const bool logs_failures_;
  // The calls that count toward --max-calls.
  Quota places_;
  std::atomic<size_t> open_calls_ = 0;
};

}  // namespace sluice
