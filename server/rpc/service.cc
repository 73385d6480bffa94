#include "rpc/service.h"

#include <memory>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/log.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "engine/calls.h"
#include "engine/job.h"
#include "engine/merge.h"
#include "rpc/batch_wire.h"

namespace sluice {
namespace {

using Ending = ServerCall::Ending;

// What a call holds while it is idle: its state in gRPC, and its session.
constexpr size_t kCallBytes = 64 * kKiB;

absl::Status ShuttingDown() { return absl::UnavailableError("the server is shutting down"); }

// A StreamCall over gRPC. A server that is draining ends it between data sets.
class StreamHandler final : private Conversation {
 public:
  StreamHandler(Engine& engine, ServerCall& call, Metrics* metrics)
      : call_(call), metrics_(metrics), stream_(engine, *this, call.cancellation()) {}

  std::optional<Ending> Resume() {
    const absl::StatusOr<StreamCall::Pause> pause = stream_.Resume();
    if (!pause.ok() || *pause == StreamCall::Pause::kEnded) return Ending{pause.status()};
    if (*pause == StreamCall::Pause::kYields) {
      call_.Wake();
    } else if (call_.is_draining() && !stream_.is_in_data_set()) {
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
    ASSIGN_OR_RETURN(const bool has_request, call_.Read(request.message, &request.batches));
    if (!has_request) return std::nullopt;
    if (call_.is_draining() && stream_.has_just_flushed()) return ShuttingDown();
    return request;
  }

  absl::Status Write(Batch batch) override {
    return call_.Write(SerializeWithBatches(v1::StreamResponse::default_instance(),
                                            v1::StreamResponse::kBatchFieldNumber, {&batch, 1}));
  }

  absl::Status Write(v1::Report report) override {
    if (metrics_ != nullptr) metrics_->CountDataSet(report);
    v1::StreamResponse response;
    *response.mutable_report() = std::move(report);
    return call_.Write(Serialize(response));
  }

  ServerCall& call_;
  Metrics* metrics_;
  StreamCall stream_;
  std::optional<absl::Time> patience_ends_;
};

absl::StatusOr<bool> ReadRequest(ServerCall& call, google::protobuf::MessageLite& request) {
  return call.Read(request);
}

absl::StatusOr<bool> ReadRequest(ServerCall& call, WithBatches<v1::TransformRequest>& request) {
  return call.Read(request.message, &request.batches);
}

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

Service::Service(Dispatcher& dispatcher, Engine& engine, const Tokens& tokens, Metrics* metrics,
                 bool logs_failures)
    : engine_(engine),
      tokens_(tokens),
      metrics_(metrics),
      logs_failures_(logs_failures),
      places_(engine.limits().max_calls) {
  const std::string service = "sluice.v1.TransformService";
  dispatcher.Add(service, "Stream", [this](ServerCall& call) {
    if (!Begin("Stream", call)) return;
    call.ServeStream(engine_.workers(),
                     [stream = std::make_shared<StreamHandler>(engine_, call, metrics_)](
                         ServerCall& /*call*/) { return stream->Resume(); });
  });
  const auto add = [&](const char* method, const ServerCall::Handler& handler) {
    dispatcher.Add(service, method, [this, method, handler](ServerCall& call) {
      if (Begin(method, call)) call.ServeUnary(engine_.workers(), handler);
    });
  };
  add("Transform",
      UnaryHandler<WithBatches<v1::TransformRequest>>(
          [this](WithBatches<v1::TransformRequest> request, Cancellation& cancellation) {
            auto response = Transform(engine_, std::move(request), cancellation);
            if (metrics_ != nullptr && response.ok())
              metrics_->CountDataSet(response->message.report());
            return response;
          }));
  add("Check", UnaryHandler<v1::CheckRequest>(
                   [this](const v1::CheckRequest& request, Cancellation& /*cancellation*/) {
                     return absl::StatusOr<v1::CheckResponse>(Check(engine_, request));
                   }));
  add("Merge", UnaryHandler<v1::MergeRequest>(
                   [this](const v1::MergeRequest& request, Cancellation& cancellation) {
                     return Merge(engine_, request, cancellation);
                   }));
  add("ListPipelines",
      UnaryHandler<v1::ListPipelinesRequest>(
          [this](const v1::ListPipelinesRequest& /*request*/, Cancellation& /*cancellation*/) {
            return absl::StatusOr<v1::ListPipelinesResponse>(ListPipelines(engine_));
          }));
}

absl::Status Service::Admit(const ServerCall& call) {
  if (!tokens_.Admit(call.Header("authorization"))) {
    return absl::UnauthenticatedError(
        "the call needs the server's token, as `authorization: Bearer TOKEN`");
  }
  if (!places_.TryTake(1)) {
    return Failure(ProblemKind::kLimit, absl::StrCat("the server already has --max-calls (",
                                                     places_.limit(), ") calls"));
  }
  if (engine_.memory().TryTake(kCallBytes)) return absl::OkStatus();
  places_.Release(1);
  return OutOfMemory(engine_.memory());
}

bool Service::Begin(const char* method, ServerCall& call) {
  const absl::Time start = absl::Now();
  if (metrics_ != nullptr) metrics_->StartCall();
  if (absl::Status refusal = Admit(call); !refusal.ok()) {
    Conclude(method, call, refusal, start);
    call.Refuse(std::move(refusal));
    return false;
  }
  ++open_calls_;
  call.Observe({.on_closing = [this] { places_.Release(1); },
                .on_closed =
                    [this, method, &call, start](const absl::Status& status) {
                      engine_.memory().Release(kCallBytes);
                      Conclude(method, call, status, start);
                      --open_calls_;
                    }});
  return true;
}

void Service::Conclude(const char* method, const ServerCall& call, const absl::Status& status,
                       absl::Time start) const {
  if (metrics_ != nullptr) metrics_->EndCall(method, status.code(), absl::Now() - start);
  if (status.ok() || !logs_failures_) return;
  const Problem problem = ProblemOf(status);
  // The other kinds' messages may quote a record.
  const bool is_safe = problem.kind == ProblemKind::kLimit || problem.kind == ProblemKind::kOrder ||
                       problem.kind == ProblemKind::kNotFound || problem.kind == ProblemKind::kNone;
  const auto number = [](auto value) { return value > 0 ? absl::StrCat(value) : ""; };
  Log(absl::IsInternal(status) ? "error" : "warning", "a call failed",
      {{"method", method},
       {"code", absl::StatusCodeToString(status.code())},
       {"kind",
        problem.kind == ProblemKind::kNone ? "" : v1::ProblemKind_Name(ToProto(problem).kind())},
       {"step", problem.step},
       {"position", number(problem.position)},
       {"line", number(problem.line)},
       {"error", is_safe ? problem.message : ""},
       {"traceparent", Shorten(call.Header("traceparent"), 128)},
       {"request_id", Shorten(call.Header("x-request-id"), 128)}});
}

}  // namespace sluice
