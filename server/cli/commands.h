// The subcommands. main.cc fills in their options, and each returns the exit code.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "absl/time/time.h"
#include "rpc/server.h"

namespace sluice {

inline constexpr const char* kDefaultAddress = "127.0.0.1:50051";

inline constexpr int kExitFailure = 1;  // A record error, a failed check or case, or a limit.
inline constexpr int kExitUsage = 2;    // A wrong command or pipeline.

// Which server a command calls: the one at `address`, or else one inside this process.
struct Target {
  std::string address;
  // Paths.
  std::string token_file;
  std::string tls_ca;
  std::string tls_cert;
  std::string tls_key;
  bool tls = false;

  ServerOptions embedded;
};

// The files that define protobuf types, and the folders of their imports.
struct ProtoOptions {
  std::vector<std::string> files;
  std::vector<std::string> paths;
};

struct ServeOptions {
  ServerOptions server;
  absl::Duration grace = absl::Seconds(25);
};

struct RunOptions {
  Target target;
  ProtoOptions protos;
  std::string pipeline;
  std::vector<std::string> inputs;
  // Each NAME=VALUE.
  std::vector<std::string> tables;
  std::vector<std::string> params;
  std::vector<std::string> outputs;
  std::string main_output = "-";
  // Empty: as each file's name says.
  std::string input_format;
  std::string format;
  std::string report;
  std::string state;
  bool flush = false;
  bool ledger = false;
  bool in_place = false;
  // `pipeline` is the name of one of the server's.
  bool named = false;
  uint32_t trace = 0;
};

struct CheckOptions {
  Target target;
  ProtoOptions protos;
  std::vector<std::string> pipelines;
};

struct TestOptions {
  Target target;
  ProtoOptions protos;
  std::vector<std::string> files;
  size_t batch_size = 0;  // All.
  std::string encoding = "json";
};

struct PlaygroundOptions {
  std::string listen = "127.0.0.1:8733";
  absl::Duration timeout = absl::Seconds(10);
  ServerOptions embedded;
};

int HealthCommand(Target target);
int PlaygroundCommand(const PlaygroundOptions& options);
int ServeCommand(const ServeOptions& options);
int RunCommand(const RunOptions& options);
int CheckCommand(const CheckOptions& options);
int TestCommand(const TestOptions& options);

}  // namespace sluice
