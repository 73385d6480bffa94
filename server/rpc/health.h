// gRPC's standard health service.
#pragma once

#include <memory>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace grpc {
class Channel;
}

namespace sluice {

class Dispatcher;

// It needs no token, takes no place among the calls, and doesn't wait for a worker.
void AddHealth(Dispatcher& dispatcher);

// OK if the server at the channel's end says that it is serving.
absl::Status ProbeHealth(const std::shared_ptr<grpc::Channel>& channel, absl::Duration timeout);

}  // namespace sluice
