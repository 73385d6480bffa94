#pragma once

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "store/disk_map.h"
#include "store/group.h"
#include "store/hash_set.h"

namespace sluice {

// Groups by key, for a step that needs a record's group at once, not at the end. When memory is
// short they all go to disk, and each comes back when its key does. They have no members.
//
// It must be used under its budget's scope, and by one thread at a time.
class GroupCache {
 public:
  // Gets a group that is new or back from disk, with the note that was spilled with it.
  using Arrival = absl::FunctionRef<void(Group, absl::string_view note)>;
  // Appends what the group's owner keeps for it elsewhere.
  using NoteWriter = absl::FunctionRef<void(Group, Buffer& note)>;

  GroupCache(const GroupShape& shape, const Resources& resources)
      : resources_(resources), heap_(shape), disk_(resources) {}

  // Group::Save() leaves out a group's key, but not its label.
  static absl::string_view KeyOf(Group group) { return group.label(); }

  // The group lives until the next Spill(). A new one has the size 0.
  absl::StatusOr<Group> FindOrAdd(absl::string_view key, Arrival on_arrival) {
    const Wanted wanted{HashOfKey(key), key, heap_};
    if (const Slot* slot = slots_.Find(wanted)) [[likely]]
      return Group(slot->group, heap_);
    return Add(wanted, on_arrival);
  }

  // `other_bytes` is what the owner would free along with the groups.
  bool IsDueToSpill(size_t other_bytes = 0) {
    const size_t bytes = heap_.bytes() + slots_.bytes() + other_bytes;
    return bytes > checked_bytes_ && ShouldSpill(bytes);
  }
  absl::Status Spill(NoteWriter write_note);

 private:
  struct Slot {
    size_t hash() const { return own_hash; }

    size_t own_hash;
    char* group;
  };

  struct Wanted {
    size_t hash() const { return own_hash; }
    bool Matches(const Slot& slot) const {
      return slot.own_hash == own_hash && SameBytes(KeyOf(Group(slot.group, heap)), key);
    }

    size_t own_hash;
    absl::string_view key;
    GroupHeap& heap;
  };

  absl::StatusOr<Group> Add(const Wanted& wanted, Arrival on_arrival);
  bool ShouldSpill(size_t bytes);

  const Resources resources_;
  GroupHeap heap_;
  HashSet<Slot> slots_;
  size_t checked_bytes_ = 0;
  DiskMap disk_;
  Buffer buffer_;
};

}  // namespace sluice
