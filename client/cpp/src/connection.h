#pragma once

#include <grpcpp/grpcpp.h>

#include <memory>

#include "sluice/client.h"
#include "sluice/v1/service.grpc.pb.h"

namespace sluice::client {

struct Client::Connection {
  // Sets up a call's context, and waits a little for the server.
  void Prepare(const CallOptions& options, grpc::ClientContext& context) const;

  std::shared_ptr<grpc::Channel> channel;
  std::unique_ptr<v1::TransformService::Stub> stub;
  absl::Duration connect_timeout;
  std::string token;
  WarningLog log_warning;
};

// Logs each summary once for the process. A warning's message may quote records.
void LogWarnings(const v1::Report& report, const WarningLog& log);

// Keeps the Problem in the rich error details, for ProblemOf().
absl::Status FromGrpc(const grpc::Status& status);

}  // namespace sluice::client
