#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "expr/time/instant.h"
#include "store/groups/fragments.h"
#include "store/groups/grouper.h"
#include "store/sorted_queue.h"

namespace sluice {

// A time as bytes that compare as it does.
using DueBytes = std::array<uint64_t, 2>;
DueBytes BytesOfDue(Nanos due);

// Groups that each come due at some time, and are then visited and forgotten. What it holds follows
// the groups that are not due yet.
//
// They lie in a hash table, and in a heap by their times. When memory is short they all move to a
// queue on disk, so a key may have several fragments. Those that come due together are merged, even
// if they are then put off, so a group that is put off again and again stays cheap to move.
//
// In place of morsels it takes *arrivals*, which number the records. It must be made and used under
// its budget's scope, and by one thread at a time.
class DueGroups {
 public:
  // For groups whose time may be put off.
  struct Rescheduler {
    // Says when a fragment is due that was thought to be at `due`.
    std::function<absl::StatusOr<Nanos>(absl::string_view key, Nanos due)> find_due;
    // About how far it is put off each time. Fragments on disk stop at the multiples of this, so
    // that those of one key meet.
    Nanos stride;
  };
  using Visitor = absl::FunctionRef<absl::Status(Nanos due, Group, Grouper::Members)>;

  // If there is a rescheduler, a key is followed by a tag of this size, which only keeps fragments
  // apart until they come due. It must not be 0.
  static constexpr size_t kTagBytes = sizeof(uint64_t);

  DueGroups(const GroupShape& shape, Grouper::Merger merge, std::optional<Rescheduler> rescheduler,
            Resources resources);

  // `add` is called if the key is new, and returns what Add() does. The result lives until the next
  // call of SpillIfDue() or Close().
  template <typename AddGroup>
  Group FindOrAdd(absl::string_view key, AddGroup add) {
    const GroupTable::Wanted wanted{HashOfKey(key), key, *heap_};
    const auto slot = [&] { return GroupTable::Slot{wanted.own_hash, add().data()}; };
    return {slots_.FindOrAdd(wanted, slot).group, *heap_};
  }
  Group Add(absl::string_view key, absl::string_view label, Nanos due, uint64_t arrival,
            int64_t position);

  bool empty() const { return next_due_ == kNever; }
  Nanos next_due() const { return next_due_; }

  // Call it between records.
  absl::Status SpillIfDue() {
    return heap_->bytes() == checked_bytes_ ? absl::OkStatus() : ConsiderSpilling();
  }

  // Visits the groups that are due at `time` or before, in that order and then in order of arrival.
  // Their keys must not come again.
  absl::Status Close(Nanos time, Visitor visit) {
    return time < next_due_ ? absl::OkStatus() : CloseSome(time, visit);
  }

 private:
  static constexpr Nanos kNever = Nanos{1} << 126;

  struct Waiting {
    Nanos due;
    uint64_t arrival;
    char* group;
  };

  absl::string_view KeyOf(Group group) const;
  void Wait(const Waiting& waiting);
  void FindNextDue();

  absl::Status ConsiderSpilling();
  absl::Status Shelve(std::span<const Waiting> groups);
  absl::Status Shelve(Nanos due, absl::string_view key, absl::string_view fragment);
  absl::Status CloseSome(Nanos time, Visitor visit);
  // These take those that are due at `due`, which is the earliest time.
  absl::Status TakeRipe(Nanos due, Vector<Waiting>& ripe);
  absl::StatusOr<Nanos> NextStopOf(absl::string_view key, Nanos due) const;
  absl::Status VisitShelved(Nanos due, Visitor visit);
  void MergeEqualKeys(Vector<Waiting>& groups);
  // Frees the memory of the groups that have been visited.
  void Compact();

  const GroupShape shape_;
  const Grouper::Merger merge_;
  const std::optional<Rescheduler> rescheduler_;
  const Resources resources_;

  std::unique_ptr<GroupHeap> heap_;
  HashSet<GroupTable::Slot> slots_;
  // A heap with the earliest on top.
  Vector<Waiting> waiting_;
  Fragments fragments_;
  // A key here is the time, the group's key and its arrival, and the payload is a fragment.
  SortedQueue shelved_;
  Buffer shelved_key_;
  Nanos next_due_ = kNever;
  size_t checked_bytes_ = 0;
  size_t compacted_bytes_ = 0;
};

}  // namespace sluice
