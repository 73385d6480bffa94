// The RPCs that run a pipeline, without gRPC. Each runs on the calling thread until it is over.
#pragma once

#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/cancellation.h"
#include "engine/engine.h"
#include "sluice/v1/call.pb.h"

namespace sluice {

// The two directions of a Stream call.
class Conversation {
 public:
  virtual ~Conversation() = default;

  // Whether Read() would return at once.
  virtual bool CanRead() = 0;
  // Nothing once the caller has half-closed. `may_end` says that no data set is under way, so that
  // a
  // server that is shutting down can fail it.
  virtual absl::StatusOr<std::optional<v1::StreamRequest>> Read(bool may_end) = 0;
  // Blocks while the caller isn't reading.
  virtual absl::Status Write(v1::StreamResponse response) = 0;
};

// These set `cancellation` themselves when they fail, to stop their helper threads.
absl::Status Stream(Engine& engine, Conversation& conversation, Cancellation& cancellation);
absl::StatusOr<v1::TransformResponse> Transform(Engine& engine, v1::TransformRequest request,
                                                Cancellation& cancellation);

}  // namespace sluice
