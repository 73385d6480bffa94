// The RPCs that run a pipeline, without a transport. They set their `cancellation` themselves when
// they fail, to stop the tasks that help them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/cancellation.h"
#include "codec/batch.h"
#include "engine/catalogue/engine.h"
#include "sluice/v1/call.pb.h"

namespace sluice {

class Session;

// A message whose batches are kept beside it, so that their content is never parsed or copied.
template <typename Message>
struct WithBatches {
  Message message;
  std::vector<Batch> batches;
};

// The two directions of a Stream call.
class Conversation {
 public:
  virtual ~Conversation() = default;

  // Whether the next message, or the end of the input, has arrived.
  virtual bool CanRead() = 0;
  // Follows CanRead(). Nothing once the caller has half-closed.
  virtual absl::StatusOr<std::optional<WithBatches<v1::StreamRequest>>> Read() = 0;
  // These may wait, as a WorkerPool::Blocking task, while the caller isn't reading.
  virtual absl::Status Write(Batch batch) = 0;
  virtual absl::Status WriteState(absl::string_view part) = 0;
  virtual absl::Status Write(v1::Report report) = 0;

  // Comes before each report is written, with the data set's report before it, which may be empty.
  virtual void Count(const v1::Report& /*report*/, const v1::Report& /*earlier*/) {}
};

// A Stream call, which needs no thread while it waits for its caller. Used by one thread at a time,
// though not always the same.
class StreamCall {
 public:
  enum class Pause : uint8_t {
    kAwaitsInput,  // It has sent every result that it can. Resume it when a message comes.
    kYields,       // It has more to do, but other tasks are waiting. Resume it after them.
    kEnded,
  };

  StreamCall(Engine& engine, Conversation& conversation, Cancellation& cancellation);
  ~StreamCall();

  // Runs while there is input or work. Not to be called after a failure, or after the end.
  absl::StatusOr<Pause> Resume();

  // Whether records have come that no report acknowledges, and whether the last message got one.
  bool owes_report() const { return phase_ == Phase::kInDataSet; }
  bool has_just_reported() const { return phase_ == Phase::kReported; }

 private:
  enum class Phase : uint8_t { kAwaitsJob, kStarted, kResuming, kInDataSet, kReported };

  absl::StatusOr<Pause> Converse();
  absl::Status Take(WithBatches<v1::StreamRequest> request);
  absl::Status End();
  absl::Status Report(absl::StatusOr<v1::Report> report, const std::string& id);

  Conversation& conversation_;
  Cancellation& cancellation_;
  const Quota& memory_;
  std::unique_ptr<Session> session_;
  Phase phase_ = Phase::kAwaitsJob;
  // The last one, if the data set is still open.
  v1::Report open_report_;
};

// Runs on the calling thread until it is over.
absl::StatusOr<WithBatches<v1::TransformResponse>> Transform(
    Engine& engine, WithBatches<v1::TransformRequest> request, Cancellation& cancellation);

}  // namespace sluice
