#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/limits.h"
#include "rpc/security.h"

namespace grpc {
class Channel;
}

namespace sluice {

struct ServerOptions {
  // With none, only InProcessChannel() reaches the server.
  std::vector<std::string> listen;
  // For the addresses other than Unix sockets.
  TlsFiles tls;
  std::string token_file;
  // Allows an address that other machines can reach, without those.
  bool insecure = false;
  unsigned socket_mode = 0600;
  // The folder of named pipelines and tables, and the address for metrics. Either may be empty.
  std::string config;
  std::string metrics;
  // The folders beneath which callers may name files.
  std::vector<std::string> read_files;
  std::vector<std::string> write_files;
  Limits limits;
  // For one large call.
  size_t threads = 1;
  bool logs = false;
};

// The gRPC server, with health and reflection.
class Server {
 public:
  // A wrong option gives kInvalidArgument.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const ServerOptions& options);

  // Cancels the calls that are left.
  virtual ~Server() = default;

  virtual std::shared_ptr<grpc::Channel> InProcessChannel() = 0;

  // Turns health to not serving, sends callers elsewhere, and gives data sets in flight `grace` to
  // finish.
  virtual void Stop(absl::Duration grace) = 0;
};

}  // namespace sluice
