#include "mesh/exchange.h"

#include <cstddef>
#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "mesh/body_type.h"
#include "mesh/caching.h"

namespace sluice::mesh {
namespace {

absl::Status CheckMode(Direction direction, ext_proc::BodySendMode mode) {
  if (mode == ext_proc::BUFFERED || mode == ext_proc::FULL_DUPLEX_STREAMED) return absl::OkStatus();
  return Misconfigured(absl::StrCat(
      "Envoy's `", NameOf(direction), "_body_mode` is ",
      ext_proc::BodySendMode_IsValid(mode) ? ext_proc::BodySendMode_Name(mode) : "unknown",
      "; set it to BUFFERED or FULL_DUPLEX_STREAMED"));
}

absl::Status NoPipelineFor(Direction direction) {
  const char* name = NameOf(direction);
  return Misconfigured(absl::StrCat(
      "Envoy sends the ", name, "'s body, but the call names no pipeline for it; give `sluice-",
      name, "` a value on that route, or set `", name, "_body_mode` to NONE"));
}

absl::Status OutOfOrder(Direction direction) {
  return Failure(ProblemKind::kOrder,
                 absl::StrCat("the ", NameOf(direction),
                              " must come as headers, a body and trailers, in that order; is `",
                              NameOf(direction), "_header_mode` SEND?"));
}

}  // namespace

Exchange::Exchange(Engine& engine, Route route, Cancellation& cancellation, Sender send,
                   std::function<void(const v1::Report&)> on_report)
    : engine_(engine),
      route_(std::move(route)),
      cancellation_(cancellation),
      send_(std::move(send)),
      on_report_(std::move(on_report)) {}

Exchange::Leg Exchange::NewLeg(Direction direction) const {
  return {direction, route_.Transforms(direction), Replies(direction, send_)};
}

bool Exchange::has_open_body() const {
  const auto is_open = [](const Leg& leg) {
    return leg.is_transformed && leg.phase == Leg::Phase::kInBody;
  };
  return !is_refused_ && (is_open(request_) || is_open(response_));
}

bool Exchange::is_over() const {
  const auto has_ended = [](const Leg& leg) { return leg.phase == Leg::Phase::kEnded; };
  return !is_refused_ && has_ended(response_) &&
         (has_ended(request_) || request_.mode == ext_proc::NONE);
}

absl::Status Exchange::Take(FromEnvoy next) {
  using Message = ext_proc::ProcessingRequest;
  // It was on its way before Envoy saw the refusal.
  if (is_refused_) return absl::OkStatus();
  const Message& message = next.message;
  if (!std::exchange(has_modes_, true)) RETURN_IF_ERROR(ReadModes(message));
  switch (message.request_case()) {
    case Message::kRequestHeaders:
      ReadRequest(Headers(message.request_headers().headers()));
      return TakeHeaders(request_, message.request_headers());
    case Message::kRequestBody:
      return TakeBody(request_, std::move(next.body), message.request_body().end_of_stream());
    case Message::kRequestTrailers:
      return TakeTrailers(request_, Headers(message.request_trailers().trailers()));
    // These may come without a request, when an earlier filter has answered it.
    case Message::kResponseHeaders:
      return TakeHeaders(response_, message.response_headers());
    case Message::kResponseBody:
      return TakeBody(response_, std::move(next.body), message.response_body().end_of_stream());
    case Message::kResponseTrailers:
      return TakeTrailers(response_, Headers(message.response_trailers().trailers()));
    case Message::REQUEST_NOT_SET:
      break;
  }
  return Failure(ProblemKind::kOrder, "a message has no headers, body or trailers");
}

absl::Status Exchange::Settle() {
  for (Leg* leg : {&request_, &response_}) {
    if (is_refused_ || !leg->transform) continue;
    leg->failure = leg->transform->Settle();
    RETURN_IF_ERROR(ActOnFailure(*leg));
  }
  return absl::OkStatus();
}

absl::Status Exchange::ReadModes(const ext_proc::ProcessingRequest& first) {
  if (first.observability_mode())
    return Misconfigured("Envoy's `observability_mode` is on, so it passes every body as it is");
  if (!first.has_protocol_config())
    return Misconfigured("the call has no `protocol_config`; Sluice needs Envoy 1.35 or later");
  request_.mode = first.protocol_config().request_body_mode();
  response_.mode = first.protocol_config().response_body_mode();
  for (const Leg* leg : {&request_, &response_}) {
    const bool may_have_body = leg == &response_ || !first.request_headers().end_of_stream();
    if (leg->is_transformed) {
      RETURN_IF_ERROR(CheckMode(leg->direction, leg->mode));
    } else if (leg->mode != ext_proc::NONE && may_have_body) {
      return NoPipelineFor(leg->direction);
    }
  }
  return absl::OkStatus();
}

void Exchange::ReadRequest(const Headers& headers) {
  route_.ReadRequest(headers);
  request_.needs_content = request_.has_content = request_.is_transformed && NeedsBody(headers);
  client_speaks_grpc_ = headers.is_grpc();
  summary_.traceparent = headers.Get("traceparent");
  summary_.request_id = headers.Get("x-request-id");
  if (response_.is_transformed) AskForWholePlainResponse(headers, request_.header_changes);
}

absl::Status Exchange::TakeHeaders(Leg& leg, const ext_proc::HttpHeaders& message) {
  if (leg.phase != Leg::Phase::kAwaitsHeaders) return OutOfOrder(leg.direction);
  leg.phase = message.end_of_stream() ? Leg::Phase::kEnded : Leg::Phase::kInBody;
  if (!leg.is_transformed) return leg.replies.ToHeaders(std::exchange(leg.header_changes, {}));
  if (leg.needs_content && message.end_of_stream()) return RefuseEmptyBody(leg);

  const Headers headers(message.headers());
  const std::shared_ptr<const Snapshot> snapshot = engine_.catalogue().Current();
  const bool is_response = leg.direction == Direction::kResponse;
  // The response to HEAD has no body, but describes one.
  if (is_response || !message.end_of_stream()) ForgetOriginalBody(headers, leg.header_changes);
  if (is_response) {
    MarkAsPersonal(headers, route_.HeadersThatShapeResponse(*snapshot), leg.header_changes);
    if (headers.Find("grpc-status")) EmptyGrpcError(leg.header_changes);
  }
  if (!message.end_of_stream()) {
    RETURN_IF_ERROR(OpenBody(leg, headers, *snapshot));
    // In streamed mode the reply would let the headers go, and the status with them.
    if (is_refused_ || leg.is_streamed()) return absl::OkStatus();
  }
  return leg.replies.ToHeaders(std::exchange(leg.header_changes, {}));
}

absl::Status Exchange::TakeBody(Leg& leg, Pieces pieces, bool ends_stream) {
  if (leg.phase != Leg::Phase::kInBody) return OutOfOrder(leg.direction);
  if (!leg.is_transformed) return NoPipelineFor(leg.direction);
  leg.has_content = leg.has_content || !pieces.empty();
  if (ends_stream || !leg.is_streamed()) return CloseBody(leg, std::move(pieces), ends_stream);
  if (leg.transform) leg.failure = leg.transform->Add(std::move(pieces));
  return ActOnFailure(leg);
}

absl::Status Exchange::TakeTrailers(Leg& leg, const Headers& trailers) {
  if (!leg.is_transformed) return leg.replies.ToTrailers({});
  if (leg.phase == Leg::Phase::kAwaitsHeaders) return OutOfOrder(leg.direction);
  if (leg.phase == Leg::Phase::kInBody && leg.is_streamed()) {
    RETURN_IF_ERROR(CloseBody(leg, {}, /*ends_stream=*/false));
    if (is_refused_) return absl::OkStatus();
  }
  // In buffered mode, Envoy went from the headers straight to the trailers.
  if (leg.phase == Leg::Phase::kInBody && leg.needs_content) return RefuseEmptyBody(leg);
  leg.phase = Leg::Phase::kEnded;
  leg.transform.reset();
  ext_proc::HeaderMutation changes;
  ForgetOriginalBody(trailers, changes);
  EmptyGrpcError(changes);
  return leg.replies.ToTrailers(std::move(changes));
}

absl::Status Exchange::OpenBody(Leg& leg, const Headers& headers, const Snapshot& snapshot) {
  const std::optional<uint64_t> status = headers.Number(":status");
  const std::optional<uint64_t> length = headers.Number("content-length");
  leg.keeps_status = leg.direction == Direction::kResponse && status && *status / 100 != 2;
  leg.is_grpc = headers.is_grpc();
  leg.had_length = length.has_value();
  // Envoy would buffer it all, only for gRPC to refuse the message.
  const bool is_too_large = !leg.is_streamed() && length > engine_.limits().MaxMessage();
  leg.failure = is_too_large ? Oversized(TooLarge("the body", engine_.limits()).message())
                             : StartTransform(leg, headers, snapshot);
  if (leg.failure.ok()) return absl::OkStatus();
  // A body that is sure to have content is refused at once.
  leg.has_content = leg.has_content || length > 0;
  return ActOnFailure(leg);
}

absl::Status Exchange::StartTransform(Leg& leg, const Headers& headers, const Snapshot& snapshot) {
  ASSIGN_OR_RETURN(Route::Task task, route_.TaskFor(leg.direction, headers, snapshot));
  return leg.transform.emplace(engine_, cancellation_, task.body_type).Start(std::move(task.job));
}

absl::Status Exchange::CloseBody(Leg& leg, Pieces last, bool ends_stream) {
  Pieces body;
  if (leg.transform && leg.has_content) {
    absl::StatusOr<BodyTransform::Result> result = leg.transform->Finish(std::move(last));
    if (result.ok() && !result->report && leg.needs_content) return RefuseEmptyBody(leg);
    leg.failure = result.status();
    if (result.ok()) body = std::move(result->body);
    if (result.ok() && result->report) on_report_(*result->report);
  }
  RETURN_IF_ERROR(ActOnFailure(leg));
  if (is_refused_) return absl::OkStatus();
  if (leg.has_content && !leg.failure.ok()) leg.header_changes.add_remove_headers("content-type");
  RETURN_IF_ERROR(SendBody(leg, std::move(body), ends_stream));
  leg.phase = ends_stream ? Leg::Phase::kEnded : Leg::Phase::kAwaitsTrailers;
  leg.transform.reset();
  return absl::OkStatus();
}

absl::Status Exchange::SendBody(Leg& leg, Pieces body, bool ends_stream) {
  ext_proc::HeaderMutation changes = std::exchange(leg.header_changes, {});
  if (leg.is_streamed()) {
    RETURN_IF_ERROR(leg.replies.ToHeaders(std::move(changes)));
    return leg.replies.StreamBody(body, ends_stream);
  }
  // HTTP/1 can't send trailers after a body of a given length, and gRPC gives none.
  if (leg.had_length || (ends_stream && !leg.is_grpc)) {
    size_t length = 0;
    for (const SharedBytes& piece : body) length += piece.view.size();
    SetHeader("content-length", absl::StrCat(length), changes);
  }
  return leg.replies.ReplaceBody(std::move(body), std::move(changes));
}

absl::Status Exchange::RefuseEmptyBody(Leg& leg) {
  leg.failure = Malformed("the body is empty, but its `content-type` says that it is JSON");
  return ActOnFailure(leg);
}

absl::Status Exchange::ActOnFailure(Leg& leg) {
  if (leg.failure.ok()) return absl::OkStatus();
  // Without content, nothing has run.
  if (leg.has_content) cancellation_.Cancel();
  leg.transform.reset();
  if (!leg.has_content) return absl::OkStatus();
  summary_.failure = leg.failure;
  summary_.body = NameOf(leg.direction);
  summary_.pipeline = route_.pipeline(leg.direction);
  if (leg.keeps_status) return absl::OkStatus();
  is_refused_ = true;
  ToEnvoy reply;
  *reply.message.mutable_immediate_response() =
      Refusal(leg.direction, leg.failure, client_speaks_grpc_);
  return send_(reply);
}

}  // namespace sluice::mesh
