#include "rpc/health.h"

#include <grpcpp/grpcpp.h>

#include <optional>

#include "absl/time/clock.h"
#include "base/status_macros.h"
#include "health.grpc.pb.h"
#include "rpc/dispatcher.h"

namespace sluice {
namespace {

using HealthResponse = grpc::health::v1::HealthCheckResponse;
using Ending = ServerCall::Ending;

// Reads the request, and returns whether it asks about something that this server has.
absl::StatusOr<bool> AsksForKnownService(ServerCall& call) {
  grpc::health::v1::HealthCheckRequest request;
  ASSIGN_OR_RETURN(const bool has_request, call.Read(request));
  if (!has_request) return absl::InvalidArgumentError("the call has no request");
  return request.service().empty() || request.service() == "sluice.v1.TransformService";
}

HealthResponse ResponseFor(const ServerCall& call, bool is_known) {
  HealthResponse response;
  response.set_status(call.is_draining() ? HealthResponse::NOT_SERVING : HealthResponse::SERVING);
  if (!is_known) response.set_status(HealthResponse::SERVICE_UNKNOWN);
  return response;
}

std::optional<Ending> CheckHealth(ServerCall& call) {
  if (!call.CanRead()) return std::nullopt;
  const absl::StatusOr<bool> is_known = AsksForKnownService(call);
  if (!is_known.ok()) return Ending{is_known.status()};
  if (!*is_known) return Ending{absl::NotFoundError("unknown service")};
  return Ending{.last = Serialize(ResponseFor(call, true))};
}

// It never ends a call itself, because a client that has had an answer would call again at once.
class Watch {
 public:
  std::optional<Ending> operator()(ServerCall& call) {
    if (!is_known_) {
      if (!call.CanRead()) return std::nullopt;
      const absl::StatusOr<bool> is_known = AsksForKnownService(call);
      if (!is_known.ok()) return Ending{is_known.status()};
      is_known_ = *is_known;
    }
    const HealthResponse response = ResponseFor(call, *is_known_);
    const absl::Status status = std::exchange(sent_, response.status()) == response.status()
                                    ? call.broken()
                                    : call.Write(Serialize(response));
    return status.ok() ? std::nullopt : std::optional(Ending{status});
  }

 private:
  std::optional<bool> is_known_;
  HealthResponse::ServingStatus sent_ = HealthResponse::UNKNOWN;
};

}  // namespace

void AddHealth(Dispatcher& dispatcher) {
  const std::string service = grpc::health::v1::Health::service_full_name();
  dispatcher.Add(service, "Check", [](ServerCall& call) { call.ServeAtOnce(CheckHealth); });
  dispatcher.Add(service, "Watch", [](ServerCall& call) { call.ServeAtOnce(Watch()); });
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
