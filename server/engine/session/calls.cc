#include "engine/session/calls.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "engine/session/session.h"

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
      memory_(engine.memory()),
      session_(std::make_unique<Session>(engine, cancellation, [&conversation](Batch batch) {
        return conversation.Write(std::move(batch));
      })) {}

StreamCall::~StreamCall() = default;

absl::StatusOr<StreamCall::Pause> StreamCall::Resume() {
  absl::StatusOr<Pause> pause = Converse();
  return pause.ok() ? pause : session_->ConcludeFailure(pause.status(), cancellation_);
}

// Reads ahead while there is little to do, but never waits for input with a result in hand.
absl::StatusOr<StreamCall::Pause> StreamCall::Converse() {
  // When memory is short, a call finishes each message before it reads on or gives way. Otherwise
  // every call in the queue would hold a message, its values and some results.
  bool is_short = false;
  do {
    is_short = !memory_.IsAmple();
    const bool wants_input = !(is_short ? session_->has_work() : session_->has_enough_work());
    if (wants_input && conversation_.CanRead()) {
      ASSIGN_OR_RETURN(auto request, conversation_.Read());
      if (phase_ == Phase::kAwaitsJob && !(request && request->message.has_job()))
        return Failure(ProblemKind::kOrder, "a stream must start with a `job`");
      if (!request) {
        RETURN_IF_ERROR(End());
        return Pause::kEnded;
      }
      RETURN_IF_ERROR(Take(*std::move(request)));
    } else if (session_->has_work()) {
      RETURN_IF_ERROR(session_->Advance());
    } else {
      RETURN_IF_ERROR(session_->Settle());
      return Pause::kAwaitsInput;
    }
  } while (is_short || !WorkerPool::ShouldYield());
  return Pause::kYields;
}

absl::Status StreamCall::Take(WithBatches<v1::StreamRequest> request) {
  v1::StreamRequest& message = request.message;
  const bool has_other = message.message_case() != v1::StreamRequest::MESSAGE_NOT_SET;
  if (request.batches.size() + (has_other ? 1 : 0) != 1) {
    return Failure(ProblemKind::kOrder,
                   "a message must have one `job`, `batch`, `flush`, `checkpoint` or `state`");
  }
  if (message.has_job()) {
    if (std::exchange(phase_, Phase::kStarted) != Phase::kAwaitsJob)
      return Failure(ProblemKind::kOrder, "a stream has only one `job`");
    return session_->Start(std::move(*message.mutable_job()));
  }
  if (message.has_flush()) return Report(session_->Flush(), message.flush().id());
  if (message.has_checkpoint()) {
    const auto send = [this](absl::string_view part) { return conversation_.WriteState(part); };
    return Report(session_->Checkpoint(message.checkpoint(), send), message.checkpoint().id());
  }
  if (message.has_state()) {
    phase_ = Phase::kResuming;
    return session_->AddState(message.state());
  }
  const Batch& batch = request.batches.front();
  const bool is_paused =
      phase_ == Phase::kResuming || (phase_ == Phase::kReported && open_report_.open());
  if (batch.name.empty() || !is_paused) phase_ = Phase::kInDataSet;
  return session_->Add(batch);
}

// After a checkpoint, or the state of one, a flush would end windows that are not complete.
absl::Status StreamCall::End() {
  const bool is_paused = phase_ == Phase::kReported || phase_ == Phase::kResuming;
  if (is_paused) return session_->Leave();
  // A call that is cancelled can look just the same, and must not put half a file in place.
  if (session_->has_output_files()) {
    return Failure(ProblemKind::kOrder,
                   "a stream with `files` must send a `flush` or a `checkpoint` before it closes");
  }
  return Report(session_->Flush(), "");
}

absl::Status StreamCall::Report(absl::StatusOr<v1::Report> report, const std::string& id) {
  RETURN_IF_ERROR(report.status());
  phase_ = Phase::kReported;
  report->set_id(id);
  if (std::optional<v1::Report> resumed = session_->TakeResumedReport())
    open_report_ = *std::move(resumed);
  conversation_.Count(*report, open_report_);
  open_report_ = report->open() ? *report : v1::Report();
  return conversation_.Write(*std::move(report));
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
    const absl::Status failure = session.Earliest(report.status());
    cancellation.Cancel();
    return session.WithTraceAndLogs(failure);
  }
  *response.message.mutable_report() = *std::move(report);
  return response;
}

}  // namespace sluice
