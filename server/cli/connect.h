// What the subcommands share.
#pragma once

#include <csignal>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cli/commands.h"
#include "rpc/server.h"
#include "sluice/client.h"

namespace sluice {

struct Connected {
  std::unique_ptr<Server> embedded;  // May be null.
  client::Client client;
};

// The client logs no warnings, since each command shows them in full.
absl::StatusOr<Connected> Connect(const Target& target);

// A job whose pipeline is the file at `path`.
absl::StatusOr<v1::Job> JobFromFile(const std::string& path, const Limits& limits);

// Has SIGINT and SIGTERM wait for Await(). It must be made before any thread starts.
class StopSignals {
 public:
  StopSignals();
  void Await() const;

 private:
  sigset_t signals_{};
};

// A wrong command, which exits with kExitUsage.
absl::Status UsageError(std::string message);

// Prints the failure, if it is one, and returns the exit code for it.
int Conclude(const absl::Status& status);
// The same for a pipeline's problems.
int Conclude(const v1::CheckResponse& checked);

}  // namespace sluice
