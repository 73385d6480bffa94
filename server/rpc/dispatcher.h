#pragma once

#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/server_builder.h>

#include <condition_variable>
#include <functional>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "rpc/poller.h"
#include "rpc/server_call.h"

namespace sluice {

// Takes every call from gRPC and gives it to its method.
//
// It polls a completion queue, and doesn't use gRPC's callback API. In gRPC 1.51 the threads behind
// that API sleep for 100 ms after each second without an event (CallbackAlternativeCQ), which a
// call to an idle server would have to wait out.
class Dispatcher {
 public:
  // Must serve or refuse the call, without waiting.
  using Method = std::function<void(ServerCall&)>;

  Dispatcher(MessageMemory& messages, const Limits& limits) : shared_{messages, poller_, limits} {}

  // These three come in this order, the last once the server has been built.
  void Add(const std::string& service, const std::string& name, Method method);
  void Register(grpc::ServerBuilder& builder);
  void Start();

  // The full names of the services that have methods.
  const std::set<std::string>& services() const { return services_; }

  // Tells every call, now and later, that the server is shutting down. Handlers that wait for time
  // to pass rely on its being repeated.
  void Drain();
  void CheckStalls();
  // Follows the server's shutdown. Waits for every call's handler.
  void Stop();

 private:
  void AwaitCall();
  bool Poll();
  std::vector<std::shared_ptr<ServerCall>> Calls();

  Poller poller_;
  ServerCall::Shared shared_;
  std::map<std::string, Method> methods_;  // By path.
  std::set<std::string> services_;
  grpc::AsyncGenericService service_;
  std::unique_ptr<grpc::ServerCompletionQueue> queue_;

  std::mutex mutex_;
  // Each until it is destroyed, with the one that is awaited.
  std::list<std::weak_ptr<ServerCall>> calls_;
  std::condition_variable no_calls_;
};

}  // namespace sluice
