#include "engine/calls.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "engine/session.h"

namespace sluice {
namespace {

absl::StatusOr<v1::Report> RunWhole(Session& session, WithBatches<v1::TransformRequest> request) {
  RETURN_IF_ERROR(session.Start(std::move(*request.message.mutable_job())));
  for (const Batch& batch : request.batches) session.DefaultToEncodingOf(batch);
  for (const bool is_main_input : {false, true}) {
    for (const Batch& batch : request.batches) {
      if (batch.name.empty() == is_main_input) RETURN_IF_ERROR(session.Add(batch));
    }
  }
  request.batches.clear();
  return session.Flush();
}

}  // namespace

StreamCall::StreamCall(Engine& engine, Conversation& conversation, Cancellation& cancellation)
    : conversation_(conversation),
      cancellation_(cancellation),
      session_(std::make_unique<Session>(engine, cancellation, [&conversation](Batch batch) {
        return conversation.Write(std::move(batch));
      })) {}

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
      auto read = conversation_.Read();
      // An error in what came earlier goes first.
      if (!read.ok() && ProblemOf(read.status()).kind == ProblemKind::kInput)
        RETURN_IF_ERROR(session_->Settle());
      ASSIGN_OR_RETURN(auto request, std::move(read));
      if (phase_ == Phase::kAwaitsJob && !(request && request->message.has_job()))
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

absl::Status StreamCall::Take(WithBatches<v1::StreamRequest> request) {
  v1::StreamRequest& message = request.message;
  const size_t parts = request.batches.size() + (message.has_job() || message.has_flush() ? 1 : 0);
  if (parts == 1 && phase_ == Phase::kAwaitsJob) {
    phase_ = Phase::kStarted;
    return session_->Start(std::move(*message.mutable_job()));
  }
  if (parts == 1 && message.has_flush()) return Flush(message.flush().id());
  phase_ = Phase::kInDataSet;
  const bool has_batch = parts == 1 && !request.batches.empty();
  // An error in what came earlier goes first.
  if (!has_batch || !request.batches.front().name.empty()) RETURN_IF_ERROR(session_->Settle());
  if (has_batch) return session_->Add(request.batches.front());
  if (parts > 1)
    return Failure(ProblemKind::kOrder, "a message has more than one `job`, `batch` or `flush`");
  return Failure(ProblemKind::kOrder, message.has_job() ? "a stream has only one `job`"
                                                        : "a message has no `batch` or `flush`");
}

absl::Status StreamCall::Flush(std::string id) {
  phase_ = Phase::kFlushed;
  ASSIGN_OR_RETURN(v1::Report report, session_->Flush());
  report.set_id(std::move(id));
  return conversation_.Write(std::move(report));
}

absl::StatusOr<WithBatches<v1::TransformResponse>> Transform(
    Engine& engine, WithBatches<v1::TransformRequest> request, Cancellation& cancellation) {
  WithBatches<v1::TransformResponse> response;
  const Budget budget(engine.memory(), 0);
  Charge charge(budget);
  Session session(engine, cancellation, [&](Batch batch) {
    constexpr size_t kEnvelope = 16;
    charge.Set(charge.bytes() + kEnvelope + batch.name.size() + batch.content_size() +
               batch.places.ByteSizeLong());
    response.batches.push_back(std::move(batch));
    if (charge.bytes() <= engine.limits().MaxMessage() - 32 * kKiB) return budget.Check();
    return Failure({.kind = ProblemKind::kLimit,
                    .message = absl::StrCat(TooLarge("the response", engine.limits()).message(),
                                            "; use `Stream`"),
                    .step = "output"});
  });
  absl::StatusOr<v1::Report> report = RunWhole(session, std::move(request));
  if (!report.ok()) {
    cancellation.Cancel();
    return report.status();
  }
  *response.message.mutable_report() = *std::move(report);
  return response;
}

}  // namespace sluice
