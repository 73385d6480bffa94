#pragma once

#include <atomic>
#include <cstddef>

#include "engine/engine.h"
#include "rpc/dispatcher.h"
#include "rpc/metrics.h"
#include "rpc/security.h"

namespace sluice {

// sluice.v1.TransformService. Its calls run on the engine's workers.
class Service {
 public:
  // Adds its methods to `dispatcher`. `metrics` may be null.
  Service(Dispatcher& dispatcher, Engine& engine, const Tokens& tokens, Metrics* metrics,
          bool logs_failures);

  // Whether every call has ended, and has sent all that it had.
  bool IsIdle() const { return open_calls_ == 0; }

 private:
  // Admits the call, or else refuses it and returns false. Its end is logged and counted.
  bool Begin(const char* method, ServerCall& call);
  absl::Status Admit(const ServerCall& call);
  void Conclude(const char* method, const ServerCall& call, const absl::Status& status,
                absl::Time start) const;

  Engine& engine_;
  const Tokens& tokens_;
  Metrics* metrics_;
  const bool logs_failures_;
  // The calls that count toward --max-calls.
  Quota places_;
  std::atomic<size_t> open_calls_ = 0;
};

}  // namespace sluice
