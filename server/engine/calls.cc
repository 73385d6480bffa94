#include "engine/calls.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "engine/session.h"

namespace sluice {
namespace {

absl::Status Flush(Session& session, std::string id, Conversation& conversation) {
  v1::StreamResponse response;
  ASSIGN_OR_RETURN(*response.mutable_report(), session.Flush());
  response.mutable_report()->set_id(std::move(id));
  return conversation.Write(std::move(response));
}

// Reads ahead while there is little to do, but never waits for input with a result in hand.
absl::StatusOr<std::optional<v1::StreamRequest>> WorkAndRead(Session& session,
                                                             Conversation& conversation,
                                                             bool may_end) {
  while (session.has_enough_work() || (session.has_work() && !conversation.CanRead()))
    RETURN_IF_ERROR(session.Advance());
  if (!conversation.CanRead()) RETURN_IF_ERROR(session.Settle());
  return conversation.Read(may_end);
}

absl::Status Converse(Session& session, Conversation& conversation) {
  ASSIGN_OR_RETURN(std::optional<v1::StreamRequest> request, conversation.Read(/*may_end=*/true));
  if (!request || !request->has_job())
    return Failure(ProblemKind::kOrder, "a stream must start with a `job`");
  RETURN_IF_ERROR(session.Start(std::move(*request->mutable_job())));
  for (bool flushed = false, first = true;; first = false) {
    ASSIGN_OR_RETURN(
        request, WorkAndRead(session, conversation, flushed || (first && !conversation.CanRead())));
    if (!request) return flushed ? absl::OkStatus() : Flush(session, "", conversation);
    flushed = request->has_flush();
    if (flushed) {
      RETURN_IF_ERROR(Flush(session, request->flush().id(), conversation));
      continue;
    }
    // An error in what came earlier goes first.
    if (!request->has_batch() || !request->batch().name().empty())
      RETURN_IF_ERROR(session.Settle());
    if (!request->has_batch()) {
      return Failure(ProblemKind::kOrder, request->has_job()
                                              ? "a stream has only one `job`"
                                              : "a message has no `batch` or `flush`");
    }
    RETURN_IF_ERROR(session.Add(std::move(*request->mutable_batch())));
  }
}

absl::Status RunWhole(Session& session, v1::TransformRequest& request,
                      v1::TransformResponse& response) {
  if (request.job().encoding() == v1::ENCODING_UNSPECIFIED) {
    for (const v1::Batch& batch : request.inputs()) {
      request.mutable_job()->set_encoding(EncodingOf(batch));
      if (batch.content_case() != v1::Batch::CONTENT_NOT_SET) break;
    }
  }
  RETURN_IF_ERROR(session.Start(std::move(*request.mutable_job())));
  std::vector<v1::Batch*> main_input;
  for (v1::Batch& batch : *request.mutable_inputs()) {
    if (batch.name().empty()) {
      main_input.push_back(&batch);
    } else {
      RETURN_IF_ERROR(session.Add(std::move(batch)));
    }
  }
  for (v1::Batch* batch : main_input) RETURN_IF_ERROR(session.Add(std::move(*batch)));
  ASSIGN_OR_RETURN(*response.mutable_report(), session.Flush());
  return absl::OkStatus();
}

}  // namespace

absl::Status Stream(Engine& engine, Conversation& conversation, Cancellation& cancellation) {
  Session session(engine, cancellation, [&](v1::Batch batch) {
    v1::StreamResponse response;
    *response.mutable_batch() = std::move(batch);
    return conversation.Write(std::move(response));
  });
  absl::Status status = Converse(session, conversation);
  if (status.ok()) return status;
  // So that what comes before a failure doesn't depend on how the results were batched.
  if (ProblemOf(status).kind != ProblemKind::kNone) session.SendAll().IgnoreError();
  cancellation.Cancel();
  return status;
}

absl::StatusOr<v1::TransformResponse> Transform(Engine& engine, v1::TransformRequest request,
                                                Cancellation& cancellation) {
  v1::TransformResponse response;
  Budget budget(engine.memory(), 0);
  Charge charge(budget);
  Session session(engine, cancellation, [&](v1::Batch batch) {
    charge.Set(charge.bytes() + batch.ByteSizeLong());
    *response.add_outputs() = std::move(batch);
    if (charge.bytes() <= engine.limits().MaxMessage() - 32 * kKiB) return budget.Check();
    return Failure({.kind = ProblemKind::kLimit,
                    .message = absl::StrCat(TooLarge("the response", engine.limits()).message(),
                                            "; use `Stream`"),
                    .step = "output"});
  });
  if (absl::Status status = RunWhole(session, request, response); !status.ok()) {
    cancellation.Cancel();
    return status;
  }
  return response;
}

}  // namespace sluice
