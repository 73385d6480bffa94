#include "rpc/goaway.h"

#include <grpcpp/alarm.h>
#include <grpcpp/server.h>

#include <future>
#include <memory>

// gRPC's public way to send GOAWAY is Server::Shutdown(), which also cancels every call that is on
// its way at that moment. The library exports this method of the class behind `grpc_server`, but
// not its header. A version without it fails to link.
namespace grpc_core {
class Server {
 public:
  void SendGoaways();
};
}  // namespace grpc_core

namespace sluice {

void SendGoaway(grpc::Server& server) {
  const auto sent = std::make_shared<std::promise<void>>();
  // The method needs the execution context of one of gRPC's own threads, where alarms run.
  grpc::Alarm alarm;
  alarm.Set(gpr_now(GPR_CLOCK_MONOTONIC), [&server, sent](bool /*expired*/) {
    reinterpret_cast<grpc_core::Server*>(server.c_server())->SendGoaways();
    sent->set_value();
  });
  sent->get_future().wait();
}

}  // namespace sluice
