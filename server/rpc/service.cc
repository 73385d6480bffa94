#include "rpc/service.h"

#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/time/clock.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "engine/catalogue/job.h"
#include "engine/session/calls.h"
#include "engine/shard/merge.h"
#include "rpc/batch_wire.h"

namespace sluice {
namespace {

using Ending = ServerCall::Ending;

absl::Status ShuttingDown() { return absl::UnavailableError("the server is shutting down"); }

absl::StatusOr<bool> ReadRequest(ServerCall& call, google::protobuf::MessageLite& request) {
  return call.Read(request);
}

template <typename Message>
absl::StatusOr<bool> ReadRequest(ServerCall& call, WithBatches<Message>& request) {
  constexpr int kBatchField = v1::StreamRequest::kBatchFieldNumber;
  static_assert(kBatchField == v1::TransformRequest::kInputsFieldNumber);
  return call.Read(request.message, [&](grpc::ByteBuffer& bytes, std::shared_ptr<void> hold) {
    return ExtractBatches(bytes, kBatchField, request.batches, std::move(hold));
  });
}

// A StreamCall over gRPC. A server that is draining ends it after a flush or a checkpoint.
class StreamHandler final : private Conversation {
 public:
  StreamHandler(Engine& engine, ServerCall& call, const Admission& admission)
      : call_(call), admission_(admission), stream_(engine, *this, call.cancellation()) {}

  std::optional<Ending> Resume() {
    const absl::StatusOr<StreamCall::Pause> pause = stream_.Resume();
    if (!pause.ok() || *pause == StreamCall::Pause::kEnded) return Ending{pause.status()};
    if (*pause == StreamCall::Pause::kYields) {
      call_.Wake();
    } else if (call_.is_draining() && !stream_.owes_report()) {
      // A caller that has just had its report may be about to half-close, or still be reading. One
      // that has just called may be about to send its records.
      if (!patience_ends_) patience_ends_ = absl::Now() + absl::Seconds(1);
      if (absl::Now() > *patience_ends_) return Ending{ShuttingDown()};
    }
    return std::nullopt;
  }

 private:
  bool CanRead() override { return call_.CanRead(); }

  absl::StatusOr<std::optional<WithBatches<v1::StreamRequest>>> Read() override {
    patience_ends_.reset();
    WithBatches<v1::StreamRequest> request;
    ASSIGN_OR_RETURN(const bool has_request, ReadRequest(call_, request));
    if (!has_request) return std::nullopt;
    if (call_.is_draining() && stream_.has_just_reported()) return ShuttingDown();
    return request;
  }

  absl::Status Write(Batch batch) override {
    return call_.Write(SerializeWithBatches(v1::StreamResponse::default_instance(),
                                            v1::StreamResponse::kBatchFieldNumber, {&batch, 1}));
  }

  absl::Status WriteState(absl::string_view part) override {
    v1::StreamResponse response;
    response.set_state(part.data(), part.size());
    return call_.Write(Serialize(response));
  }

  void Count(const v1::Report& report, const v1::Report& earlier) override {
    admission_.CountDataSet(report, earlier);
  }

  absl::Status Write(v1::Report report) override {
    v1::StreamResponse response;
    *response.mutable_report() = std::move(report);
    return call_.Write(Serialize(response));
  }

  ServerCall& call_;
  const Admission& admission_;
  StreamCall stream_;
  std::optional<absl::Time> patience_ends_;
};

grpc::ByteBuffer SerializeResponse(const google::protobuf::MessageLite& response) {
  return Serialize(response);
}

grpc::ByteBuffer SerializeResponse(const WithBatches<v1::TransformResponse>& response) {
  return SerializeWithBatches(response.message, v1::TransformResponse::kOutputsFieldNumber,
                              response.batches);
}

// `answer` takes the request and the call's cancellation, and returns a StatusOr of the response.
template <typename Request, typename Answer>
ServerCall::Handler UnaryHandler(Answer answer) {
  return [answer](ServerCall& call) -> std::optional<Ending> {
    if (!call.CanRead()) return std::nullopt;
    Request request;
    const absl::StatusOr<bool> has_request = ReadRequest(call, request);
    if (!has_request.ok()) return Ending{has_request.status()};
    if (!*has_request) return Ending{Failure(ProblemKind::kOrder, "the call has no request")};
    const auto response = answer(std::move(request), call.cancellation());
    if (!response.ok()) return Ending{response.status()};
    return Ending{.last = SerializeResponse(*response)};
  };
}

}  // namespace

void AddTransformService(Dispatcher& dispatcher, Engine& engine, Admission& admission) {
  const std::string service = "sluice.v1.TransformService";
  dispatcher.Add(service, "Stream", [&](ServerCall& call) {
    if (!admission.Begin("Stream", call)) return;
    call.ServeStream(engine.workers(),
                     [stream = std::make_shared<StreamHandler>(engine, call, admission)](
                         ServerCall& /*call*/) { return stream->Resume(); });
  });
  const auto add = [&](const char* method, const ServerCall::Handler& handler) {
    dispatcher.Add(service, method, [&engine, &admission, method, handler](ServerCall& call) {
      if (admission.Begin(method, call)) call.ServeInTurns(engine.workers(), handler);
    });
  };
  add("Transform", UnaryHandler<WithBatches<v1::TransformRequest>>(
                       [&](WithBatches<v1::TransformRequest> request, Cancellation& cancellation) {
                         auto response = Transform(engine, std::move(request), cancellation);
                         if (response.ok()) admission.CountDataSet(response->message.report());
                         return response;
                       }));
  add("Check", UnaryHandler<v1::CheckRequest>(
                   [&](const v1::CheckRequest& request, Cancellation& /*cancellation*/) {
                     return absl::StatusOr<v1::CheckResponse>(Check(engine, request));
                   }));
  add("Merge", UnaryHandler<v1::MergeRequest>(
                   [&](const v1::MergeRequest& request, Cancellation& cancellation) {
                     return Merge(engine, request, cancellation);
                   }));
  add("ListPipelines",
      UnaryHandler<v1::ListPipelinesRequest>(
          [&](const v1::ListPipelinesRequest& /*request*/, Cancellation& /*cancellation*/) {
            return absl::StatusOr<v1::ListPipelinesResponse>(ListPipelines(engine));
          }));
}

}  // namespace sluice
