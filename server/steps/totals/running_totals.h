#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "steps/totals/totals.h"
#include "store/groups/group_cache.h"

namespace sluice {

// Some of a step's calls, to be computed after each record. Immutable.
class RunningPlan {
 public:
  struct Part {
    std::unique_ptr<const RunningTotal> total;
    // As in Totals::Part.
    size_t number;
    size_t first_input;
    const TotalCall* call;
  };

  // What a group's state starts with. It means nothing once the group has left memory.
  struct Header {
    size_t first_frame;
    size_t frame_bytes;
  };

  // The totals cover the last `length` records of a key. `totals` must outlive it, but may move.
  RunningPlan(const Totals& totals, absl::FunctionRef<bool(const TotalCall&)> is_wanted,
              uint64_t length = Frame::kEndless);

  std::span<const Part> parts() const { return parts_; }
  const GroupShape& shape() const { return shape_; }
  uint64_t length() const { return length_; }

 private:
  std::vector<Part> parts_;
  GroupShape shape_{.state_bytes = sizeof(Header)};
  uint64_t length_;
};

// Fails the call if a parameter gives `previous` or `next` no distance. Call it before any record.
absl::Status CheckDistances(const Totals& totals, Evaluator& evaluator);

// What those calls keep for each key: a group, and perhaps frames. Used by one thread at a time,
// under the scope of its budget.
class RunningTotals {
 public:
  RunningTotals(const RunningPlan& plan, const Resources& resources)
      : plan_(plan), groups_(plan.shape(), resources) {}

  // Adds the key's next record, with the `inputs` that Totals::Read() gave. The results go into the
  // evaluator's totals(), which must have room, and live until the next call. False if the
  // evaluator failed.
  bool Advance(absl::string_view key, const Value* inputs, Output& out);

  absl::Status Save(StateWriter& state);
  absl::Status Restore(StateReader& state, Output& out);

 private:
  // One for each part of the plan, which may be null.
  using Frames = std::span<std::unique_ptr<Frame>>;

  absl::StatusOr<Group> GroupOf(absl::string_view key, Output& out);
  Frames FramesOf(Group group);
  void Measure(Group group);
  // For a group that is new, or was brought back with that note.
  void AddFrames(Group group, absl::string_view note, Output& out);
  void WriteNote(Group group, Buffer& note);

  const RunningPlan& plan_;
  GroupCache groups_;
  // Once a key has needed none, no other will.
  bool needs_frames_ = true;
  Vector<std::unique_ptr<Frame>> frames_;
  // Of those that can be spilled.
  size_t frame_bytes_ = 0;
  // Those of the keys on disk that are too large to be read back for each record.
  absl::flat_hash_map<std::string, std::vector<std::unique_ptr<Frame>>> large_frames_;
};

}  // namespace sluice
