#include "rpc/external_processor.h"

#include <array>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/status_macros.h"
#include "mesh/exchange.h"
#include "rpc/batch_wire.h"

namespace sluice {
namespace {

namespace ext_proc = mesh::ext_proc;

absl::StatusOr<bool> ReadFromEnvoy(ServerCall& call, mesh::FromEnvoy& next) {
  static constexpr std::array<int, 2> kBodyFields = {
      ext_proc::ProcessingRequest::kRequestBodyFieldNumber,
      ext_proc::ProcessingRequest::kResponseBodyFieldNumber};
  return call.Read(next.message, [&](grpc::ByteBuffer& bytes, std::shared_ptr<void> hold) {
    return ExtractBytes(bytes, kBodyFields, ext_proc::HttpBody::kBodyFieldNumber, next.body,
                        std::move(hold));
  });
}

grpc::ByteBuffer SerializeForEnvoy(const mesh::ToEnvoy& reply) {
  const ext_proc::ProcessingResponse& message = reply.message;
  if (reply.body.empty()) return Serialize(message);
  const ext_proc::BodyResponse& part =
      message.has_request_body() ? message.request_body() : message.response_body();
  const ext_proc::BodyMutation& mutation = part.response().body_mutation();
  // A oneof's case is the number of its field.
  std::vector<int> path = {message.response_case(), ext_proc::BodyResponse::kResponseFieldNumber,
                           ext_proc::CommonResponse::kBodyMutationFieldNumber,
                           mutation.mutation_case()};
  if (mutation.has_streamed_response())
    path.push_back(ext_proc::StreamedBodyResponse::kBodyFieldNumber);
  return SerializeWithBytes(message, path, reply.body);
}

// An Exchange over gRPC. A server that is draining lets it finish, since it is one request in
// flight, and cancels it when the grace period is over.
class ExchangeHandler {
 public:
  ExchangeHandler(Engine& engine, mesh::Route route, ServerCall& call, Admission& admission,
                  std::shared_ptr<Admission::Notes> notes)
      : call_(call),
        notes_(std::move(notes)),
        exchange_(
            engine, std::move(route), call.cancellation(),
            [this](const mesh::ToEnvoy& reply) { return Reply(reply); },
            [&admission](const v1::Report& report) { admission.CountDataSet(report); }) {}

  std::optional<ServerCall::Ending> Resume() {
    const absl::StatusOr<bool> has_ended = Converse();
    if (has_ended.ok() && !*has_ended) return std::nullopt;
    absl::Status status = has_ended.status();
    if (exchange_.has_open_body()) {
      status.Update(absl::CancelledError(
          "Envoy ended the call before the end of a body, which was cut short or was larger than "
          "Envoy's buffer"));
    }
    TakeNotes(status);
    return ServerCall::Ending{std::move(status), std::move(latest_reply_)};
  }

 private:
  // Runs while there is input. Returns whether the exchange is over, or Envoy has ended it.
  absl::StatusOr<bool> Converse() {
    while (call_.CanRead()) {
      mesh::FromEnvoy next;
      ASSIGN_OR_RETURN(const bool has_next, ReadFromEnvoy(call_, next));
      if (!has_next) return true;
      RETURN_IF_ERROR(exchange_.Take(std::move(next)));
      if (exchange_.is_over()) return true;
      RETURN_IF_ERROR(WriteLatestReply());
      if (WorkerPool::ShouldYield()) {
        call_.Wake();
        return false;
      }
    }
    RETURN_IF_ERROR(exchange_.Settle());
    RETURN_IF_ERROR(WriteLatestReply());
    return false;
  }

  absl::Status Reply(const mesh::ToEnvoy& reply) {
    RETURN_IF_ERROR(WriteLatestReply());
    latest_reply_ = SerializeForEnvoy(reply);
    return absl::OkStatus();
  }

  absl::Status WriteLatestReply() {
    return latest_reply_ ? call_.Write(*std::exchange(latest_reply_, std::nullopt))
                         : absl::OkStatus();
  }

  void TakeNotes(const absl::Status& status) {
    const mesh::Exchange::Summary& summary = exchange_.summary();
    // Envoy cancels a call as soon as it needs nothing more from it.
    const bool is_done = absl::IsCancelled(status) && !exchange_.has_open_body();
    *notes_ = {.status = is_done || !summary.failure.ok() ? summary.failure : status,
               .traceparent = summary.traceparent,
               .request_id = summary.request_id,
               .more = {{"body", summary.body}, {"pipeline", summary.pipeline}}};
  }

  ServerCall& call_;
  const std::shared_ptr<Admission::Notes> notes_;
  mesh::Exchange exchange_;
  // It waits a moment, so that the last one can leave together with the status.
  std::optional<grpc::ByteBuffer> latest_reply_;
};

}  // namespace

void AddExternalProcessor(Dispatcher& dispatcher, Engine& engine, Admission& admission) {
  dispatcher.Add("envoy.service.ext_proc.v3.ExternalProcessor", "Process", [&](ServerCall& call) {
    const auto notes = std::make_shared<Admission::Notes>();
    if (!admission.Begin("Process", call, notes)) return;
    absl::StatusOr<mesh::Route> route = mesh::Route::FromMetadata(call.Headers());
    if (!route.ok()) return call.Refuse(route.status());
    call.ServeInTurns(engine.workers(), [handler = std::make_shared<ExchangeHandler>(
                                             engine, *std::move(route), call, admission, notes)](
                                            ServerCall& /*call*/) { return handler->Resume(); });
  });
}

}  // namespace sluice
