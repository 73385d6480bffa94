#pragma once

#include <grpcpp/completion_queue.h>
#include <grpcpp/impl/service_type.h>

#include <condition_variable>
#include <memory>
#include <mutex>

#include "absl/container/flat_hash_set.h"
#include "base/worker_pool.h"
#include "engine/engine.h"
#include "rpc/metrics.h"
#include "rpc/security.h"
#include "rpc/server_call.h"

namespace sluice {

// sluice.v1.TransformService. Each call is served by a thread of its own, so none waits for
// another.
class Service final : public grpc::Service {
 public:
  // `metrics` may be null.
  Service(Engine& engine, const Tokens& tokens, Metrics* metrics, bool logs_failures);

  // Starts taking calls, once the server has started. `queue` must be polled for Completions.
  void Listen(grpc::ServerCompletionQueue& queue);

  // Ends each stream that is open now, once it is between data sets.
  void Drain();
  // Whether no call is being served.
  bool IsIdle();
  void AwaitIdle();

 private:
  void AwaitCall(int method, grpc::ServerCompletionQueue& queue);
  absl::Status Admit(ServerCall& call);
  void Begin(int method, const std::shared_ptr<ServerCall>& call);
  absl::Status Serve(int method, ServerCall& call);
  void Conclude(int method, const ServerCall& call, const absl::Status& status,
                absl::Time start) const;

  Engine& engine_;
  const Tokens& tokens_;
  Metrics* metrics_;
  const bool logs_failures_;
  std::mutex mutex_;
  std::condition_variable idle_;
  absl::flat_hash_set<ServerCall*> calls_;
  WorkerPool threads_;
};

}  // namespace sluice
