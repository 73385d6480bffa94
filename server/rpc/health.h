#pragma once

#include <condition_variable>
#include <cstddef>
#include <memory>
#include <mutex>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "health.grpc.pb.h"

namespace sluice {

// Needs no token, and takes no place among the calls.
class Health final : public grpc::health::v1::Health::Service {
 public:
  void StopServing();

 private:
  using Request = grpc::health::v1::HealthCheckRequest;
  using Response = grpc::health::v1::HealthCheckResponse;

  grpc::Status Check(grpc::ServerContext* context, const Request* request,
                     Response* response) override;
  grpc::Status Watch(grpc::ServerContext* context, const Request* request,
                     grpc::ServerWriter<Response>* writer) override;
  Response StatusOf(const Request& request);

  std::mutex mutex_;
  std::condition_variable stopped_;
  bool serving_ = true;
  size_t watchers_ = 0;
};

// OK if the server at the channel's end says that it is serving.
absl::Status ProbeHealth(const std::shared_ptr<grpc::Channel>& channel, absl::Duration timeout);

}  // namespace sluice
