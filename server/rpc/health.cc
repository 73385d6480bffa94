#include "rpc/health.h"

#include <grpcpp/grpcpp.h>

#include <chrono>

#include "absl/time/clock.h"

namespace sluice {

void Health::StopServing() {
  const std::lock_guard lock(mutex_);
  serving_ = false;
  stopped_.notify_all();
}

Health::Response Health::StatusOf(const Request& request) {
  const std::lock_guard lock(mutex_);
  Response response;
  response.set_status(serving_ ? Response::SERVING : Response::NOT_SERVING);
  if (!request.service().empty() && request.service() != "sluice.v1.TransformService")
    response.set_status(Response::SERVICE_UNKNOWN);
  return response;
}

grpc::Status Health::Check(grpc::ServerContext* /*context*/, const Request* request,
                           Response* response) {
  *response = StatusOf(*request);
  return response->status() == Response::SERVICE_UNKNOWN
             ? grpc::Status(grpc::NOT_FOUND, "unknown service")
             : grpc::Status::OK;
}

grpc::Status Health::Watch(grpc::ServerContext* context, const Request* request,
                           grpc::ServerWriter<Response>* writer) {
  // Each has a thread.
  constexpr size_t kMaxWatchers = 64;
  const Response first = StatusOf(*request);
  writer->Write(first);
  std::unique_lock lock(mutex_);
  if (watchers_ == kMaxWatchers) return {grpc::RESOURCE_EXHAUSTED, "too many callers are watching"};
  ++watchers_;
  while (serving_ && !context->IsCancelled())
    stopped_.wait_for(lock, std::chrono::milliseconds(500));
  --watchers_;
  lock.unlock();
  if (const Response last = StatusOf(*request); last.status() != first.status())
    writer->Write(last);
  return grpc::Status::OK;
}

absl::Status ProbeHealth(const std::shared_ptr<grpc::Channel>& channel, absl::Duration timeout) {
  grpc::ClientContext context;
  context.set_deadline(absl::ToChronoTime(absl::Now() + timeout));
  grpc::health::v1::HealthCheckResponse response;
  const grpc::Status status =
      grpc::health::v1::Health::NewStub(channel)->Check(&context, {}, &response);
  if (!status.ok()) return absl::UnavailableError(status.error_message());
  return response.status() == grpc::health::v1::HealthCheckResponse::SERVING
             ? absl::OkStatus()
             : absl::UnavailableError("the server is shutting down");
}

}  // namespace sluice
