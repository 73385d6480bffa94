#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "absl/status/status.h"
#include "base/prefetch.h"
#include "store/groups/group.h"
#include "store/groups/recent_groups.h"
#include "store/hash_set.h"
#include "store/sorter.h"

namespace sluice {

// The groups of the records that one lane has seen, by key and in order of their first appearance.
// It must be made and used under its budget's scope, and by one thread at a time.
class GroupTable {
 public:
  struct Slot {
    size_t hash() const { return own_hash; }

    size_t own_hash;
    mutable char* group;
  };

  // What slots are looked up by.
  struct Wanted {
    size_t hash() const { return own_hash; }
    bool Matches(const Slot& slot) const {
      return slot.own_hash == own_hash && SameBytes(Group(slot.group, heap).key(), key);
    }

    size_t own_hash;
    absl::string_view key;
    GroupHeap& heap;
  };

  struct AnyKey {
    size_t hash() const { return own_hash; }
    bool Matches(const Slot& slot) const { return slot.own_hash == own_hash; }

    size_t own_hash;
  };

  // The groups from `begin` up to the next run's first appeared in one morsel.
  struct Run {
    uint64_t morsel;
    size_t begin;
  };

  // What ends the key of an entry that was spilled.
  enum Suffix : char { kState, kMember };

  GroupTable(const GroupShape& shape, const Resources& resources)
      : heap_(shape), spilled_(resources) {}

  // `hash` is HashOfKey(). `add` is called if the key is new, and returns what Add() does.
  template <typename AddGroup>
  Group FindOrAdd(absl::string_view key, size_t hash, AddGroup add) {
    const Wanted wanted{hash, key, heap_};
    // Reading a new slot back would wait for its memory.
    char* added = nullptr;
    const Slot& slot = slots_.FindOrAdd(wanted, [&] { return Slot{hash, added = add().data()}; });
    return {added != nullptr ? added : slot.group, heap_};
  }
  // A key must not start with a zero.
  Group Add(absl::string_view key, absl::string_view label, uint64_t morsel, int64_t position);
  // For a group that nothing will join.
  Group AddAlone(absl::string_view label, uint64_t morsel, int64_t position) {
    return Add(BytesOf(std::array<uint64_t, 3>{0, morsel, ++alone_}), label, morsel, position);
  }

  // Whether look-ups wait for memory. If so, for many keys call the first of these for each, and
  // then the second.
  bool is_large() const { return slots_.size() > 4096; }
  void PrefetchSlot(size_t hash) const { slots_.Prefetch(AnyKey{hash}); }
  // It returns the group that most likely has the key, or null.
  char* PrefetchGroup(size_t hash) const {
    const Slot* slot = slots_.Find(AnyKey{hash});
    if (slot == nullptr) return nullptr;
    Prefetch(slot->group);
    Prefetch(slot->group + 64);
    return slot->group;
  }

  // They are forgotten with the groups.
  RecentGroups& recent() { return recent_; }
  Group GroupAt(char* data) { return {data, heap_}; }

  // Call it between records.
  absl::Status SpillIfDue() {
    return heap_.bytes() == checked_bytes_ ? absl::OkStatus() : ConsiderSpilling();
  }
  // Moves the groups to a sorter, as a GroupSpiller writes them.
  absl::Status Spill();
  bool has_spilled() const { return spilled_.size() > 0; }
  Sorter& spilled() { return spilled_; }

  bool empty() const { return groups_.empty() && !has_spilled(); }

  // Forgets the groups in memory.
  void Clear();
  // After this no key can be found.
  HashSet<Slot> TakeSlots() { return std::exchange(slots_, {}); }
  std::span<char* const> groups() const { return groups_; }
  size_t heap_bytes() const { return heap_.bytes(); }
  std::span<const Run> runs() const { return runs_; }

 private:
  absl::Status ConsiderSpilling();

  GroupHeap heap_;
  HashSet<Slot> slots_;
  RecentGroups recent_;
  Vector<char*> groups_;
  Vector<Run> runs_;
  size_t checked_bytes_ = 0;
  uint64_t serial_ = 0;
  uint64_t alone_ = 0;
  Sorter spilled_;
};

}  // namespace sluice
