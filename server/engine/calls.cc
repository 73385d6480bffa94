#include "engine/calls.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "engine/session.h"

namespace sluice {
namespace {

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

StreamCall::StreamCall(Engine& engine, Conversation& conversation, Cancellation& cancellation)
    : conversation_(conversation),
      cancellation_(cancellation),
      session_(std::make_unique<Session>(engine, cancellation,
                                         [&conversation](v1::Batch batch) {
                                           v1::StreamResponse response;
                                           *response.mutable_batch() = std::move(batch);
                                           return conversation.Write(std::move(response));
                                         })),
      budget_(engine.memory(), 0) {}

StreamCall::~StreamCall() = default;

absl::StatusOr<StreamCall::Pause> StreamCall::Resume() {
  absl::StatusOr<Pause> pause = Converse();
  if (pause.ok()) return pause;
  // So that what comes before a failure doesn't depend on how the results were batched.
  if (ProblemOf(pause.status()).kind != ProblemKind::kNone) session_->SendAll().IgnoreError();
  cancellation_.Cancel();
  return pause;
}

// Reads ahead while there is little to do, but never waits for input with a result in hand.
absl::StatusOr<StreamCall::Pause> StreamCall::Converse() {
  do {
    if (!session_->has_enough_work() && conversation_.CanRead()) {
      ASSIGN_OR_RETURN(std::optional<v1::StreamRequest> request, conversation_.Read());
      if (phase_ == Phase::kAwaitsJob && !(request && request->has_job()))
        return Failure(ProblemKind::kOrder, "a stream must start with a `job`");
      if (!request) {
        if (phase_ != Phase::kFlushed) RETURN_IF_ERROR(Flush(""));
        return Pause::kEnded;
      }
      RETURN_IF_ERROR(Take(*std::move(request)));
    } else if (session_->has_work()) {
      RETURN_IF_ERROR(session_->Advance());
    } else {
      RETURN_IF_ERROR(session_->Settle());
      return Pause::kAwaitsInput;
    }
  } while (!WorkerPool::ShouldYield());
  return Pause::kYields;
}

absl::Status StreamCall::Take(v1::StreamRequest request) {
  if (phase_ == Phase::kAwaitsJob) {
    phase_ = Phase::kStarted;
    return session_->Start(std::move(*request.mutable_job()));
  }
  if (request.has_flush()) return Flush(request.flush().id());
  phase_ = Phase::kInDataSet;
  // An error in what came earlier goes first.
  if (!request.has_batch() || !request.batch().name().empty()) RETURN_IF_ERROR(session_->Settle());
  if (request.has_batch()) {
    // They grow with the largest batch, as far as the size of a chunk.
    constexpr size_t kMostBuffers = 384 * kKiB;
    if (buffers_.bytes() < kMostBuffers)
      buffers_.Set(std::clamp(2 * request.batch().ByteSizeLong(), buffers_.bytes(), kMostBuffers));
    return session_->Add(std::move(*request.mutable_batch()));
  }
  return Failure(ProblemKind::kOrder, request.has_job() ? "a stream has only one `job`"
                                                        : "a message has no `batch` or `flush`");
}

absl::Status StreamCall::Flush(std::string id) {
  phase_ = Phase::kFlushed;
  v1::StreamResponse response;
  ASSIGN_OR_RETURN(*response.mutable_report(), session_->Flush());
  buffers_.Set(0);
  response.mutable_report()->set_id(std::move(id));
  return conversation_.Write(std::move(response));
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
