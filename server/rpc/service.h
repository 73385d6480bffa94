#pragma once

#include <grpcpp/completion_queue.h>
#include <grpcpp/impl/service_type.h>

#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>

#include "base/thread_pool.h"
#include "engine/engine.h"
#include "rpc/server_call.h"

namespace sluice {

// sluice.v1.TransformService. Each call is served by a thread of its own, so none waits for
// another.
class Service final : public grpc::Service {
 public:
  explicit Service(Engine& engine);

  // Starts taking calls, once the server has started. `queue` must be polled for Completions.
  void Listen(grpc::ServerCompletionQueue& queue);

  // Waits until no call is being served.
  void AwaitIdle();

 private:
  void AwaitCall(int method, grpc::ServerCompletionQueue& queue);
  void Admit(int method, const std::shared_ptr<ServerCall>& call);
  absl::Status Serve(int method, ServerCall& call);

  Engine& engine_;
  std::mutex mutex_;
  std::condition_variable idle_;
  size_t calls_ = 0;
  ThreadPool threads_;
};

}  // namespace sluice
