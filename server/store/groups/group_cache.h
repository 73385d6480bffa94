#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/prefetch.h"
#include "store/disk_map.h"
#include "store/groups/group.h"
#include "store/groups/group_table.h"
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

  // Whether a group is as good as a new one by now, so that it may be dropped at any time.
  using Expiry = std::function<bool(Group)>;

  GroupCache(const GroupShape& shape, const Resources& resources, Expiry has_expired = nullptr)
      : shape_(shape),
        resources_(resources),
        has_expired_(std::move(has_expired)),
        heap_(std::make_unique<GroupHeap>(shape)),
        disk_(resources) {}

  // Group::Save() leaves out a group's key, but not its label.
  static absl::string_view KeyOf(Group group) { return group.label(); }

  // The group lives until the next Spill() or MakeRoom(). A new one has the size 0.
  absl::StatusOr<Group> FindOrAdd(absl::string_view key, Arrival on_arrival) {
    // Keys that are made to collide only lose the short cut.
    const uint64_t word = key.size() - 1 < 7 ? LoadShort(key) << 8 | key.size() : 0;
    Recent* const recent =
        recent_.empty() ? nullptr : &recent_[word * 0x9E3779B97F4A7C15 >> (64 - kRecentBits)];
    if (recent != nullptr && word != 0 && recent->word == word) return Group(recent->group, *heap_);
    const Wanted wanted{HashOfKey(key), key, *heap_};
    const Slot* const slot = slots_.Find(wanted);
    if (slot == nullptr) return Add(wanted, on_arrival);
    if (recent != nullptr) *recent = {word, slot->group};
    if (++finds_ == size_t{1} << kRecentBits && !is_large()) recent_.resize(finds_);
    return Group(slot->group, *heap_);
  }

  // `other_bytes` is what the owner would free along with the groups.
  bool IsDueToSpill(size_t other_bytes = 0) {
    const size_t all = bytes() + other_bytes;
    return all > checked_bytes_ && ShouldSpill(all);
  }
  absl::Status Spill(NoteWriter write_note);
  // Forgets the groups in memory. Returns whether those were all.
  bool Clear();

  // Visits the keys that it has, in order. `visit` may use it.
  absl::Status ForEachKey(absl::FunctionRef<absl::Status(absl::string_view)> visit);

  // These four are for an owner who keeps nothing elsewhere.
  absl::StatusOr<Group> FindOrAdd(absl::string_view key) {
    return FindOrAdd(key, [](Group /*group*/, absl::string_view /*note*/) {});
  }
  // Call it between records. It drops what has expired, or spills, if it is time for that.
  absl::Status MakeRoom() { return bytes() > checked_bytes_ ? SweepOrSpill() : absl::OkStatus(); }
  // Visits the groups that have not expired, in the order of their keys.
  absl::Status ForEach(absl::FunctionRef<absl::Status(Group)> visit);
  absl::Status ForEachInAnyOrder(absl::FunctionRef<absl::Status(Group)> visit);

  // As in GroupTable.
  bool is_large() const { return slots_.size() > 4096; }
  void PrefetchSlot(size_t hash) const { slots_.Prefetch(GroupTable::AnyKey{hash}); }
  void PrefetchGroup(size_t hash) const {
    if (const Slot* slot = slots_.Find(GroupTable::AnyKey{hash})) Prefetch(slot->group);
  }

 private:
  using Slot = GroupTable::Slot;

  // The group of a key that is so short that it fits a word, with its size.
  struct Recent {
    uint64_t word;
    char* group;
  };
  static constexpr int kRecentBits = 11;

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
  size_t bytes() const { return heap_->bytes() + slots_.bytes(); }
  bool ShouldSpill(size_t bytes);
  absl::Status SweepOrSpill();
  void Sweep();
  void ForgetRecent();

  const GroupShape shape_;
  const Resources resources_;
  const Expiry has_expired_;
  std::unique_ptr<GroupHeap> heap_;
  HashSet<Slot> slots_;
  // Empty until it has found so many that this is worth having.
  Vector<Recent> recent_;
  size_t finds_ = 0;
  size_t checked_bytes_ = 0;
  // What was left after the last sweep.
  size_t swept_bytes_ = 0;
  DiskMap disk_;
  Buffer buffer_;
};

}  // namespace sluice
