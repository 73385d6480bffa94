#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "cli/commands.h"
#include "codec/batch.h"
#include "sluice/v1/call.pb.h"

namespace sluice {

// The one call of `sluice run`: to a server, or straight to an engine in this process. After a
// failure it can only be destroyed.
class Caller {
 public:
  // They may be called on another thread, and must not keep a batch's content.
  struct Handlers {
    std::function<absl::Status(const Batch&)> on_batch;
    std::function<absl::Status(absl::string_view)> on_state;
    // Gets the number of further bytes that were read of a file that a batch named.
    std::function<void(uint64_t)> on_progress;
  };

  static absl::StatusOr<std::unique_ptr<Caller>> For(const Target& target);

  virtual ~Caller() = default;

  virtual absl::StatusOr<v1::CheckResponse> Check(const v1::Job& job) = 0;

  virtual absl::Status Open(v1::Job job, Handlers handlers) = 0;
  virtual absl::Status Resume(absl::string_view part) = 0;
  virtual absl::Status Send(Batch batch) = 0;
  // For when no input is at hand. It does some of the work that is left, and returns whether there
  // was any. It fails if the call has.
  virtual absl::StatusOr<bool> Idle() = 0;
  // Ends the call with a checkpoint that saves, or else with a flush.
  virtual absl::StatusOr<v1::Report> Finish(bool saves) = 0;
};

}  // namespace sluice
