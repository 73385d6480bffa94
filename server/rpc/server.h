#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/limits.h"

namespace grpc {
class Channel;
}

namespace sluice {

struct ServerOptions {
  // With none, only InProcessChannel() reaches the server.
  std::vector<std::string> listen;
  // Allows an address that other machines can reach.
  bool insecure = false;
  Limits limits;
  // For one large call.
  size_t threads = 1;
};

// The gRPC server, with health and reflection.
class Server {
 public:
  // A wrong option gives kInvalidArgument.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);

  // Cancels the calls that are left.
  virtual ~Server() = default;

  // With the ports that were chosen for port 0.
  virtual const std::vector<std::string>& addresses() const = 0;
  virtual std::shared_ptr<grpc::Channel> InProcessChannel() = 0;

  // Takes no more calls, and gives those in flight `grace` to finish.
  virtual void Stop(absl::Duration grace) = 0;
};

}  // namespace sluice
