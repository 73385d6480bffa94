// The subcommands. main.cc fills in their options, and each returns the exit code.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "rpc/server.h"
#include "sluice/client.h"

namespace sluice {

inline constexpr int kExitFailure = 1;  // A record error, a failed check or case, or a limit.
inline constexpr int kExitUsage = 2;    // A wrong command or pipeline.

// Which server a command calls: the one at `client.address`, or else one inside this process.
struct Target {
  client::Options client;
  ServerOptions embedded;
};

struct ServeOptions {
  ServerOptions server;
  absl::Duration grace = absl::Seconds(25);
};

struct RunOptions {
  Target target;
  std::string pipeline;
  std::vector<std::string> inputs;
  // Each NAME=VALUE.
  std::vector<std::string> tables;
  std::vector<std::string> params;
  std::vector<std::string> outputs;
  std::string main_output = "-";
  std::string format = "jsonl";
  std::string report;
  bool ledger = false;
};

struct CheckOptions {
  Target target;
  std::vector<std::string> pipelines;
};

struct TestOptions {
  Target target;
  std::vector<std::string> files;
  size_t batch_size = 0;  // All.
  std::string encoding = "json";
};

int ServeCommand(const ServeOptions& options);
int RunCommand(const RunOptions& options);
int CheckCommand(const CheckOptions& options);
int TestCommand(const TestOptions& options);

}  // namespace sluice
