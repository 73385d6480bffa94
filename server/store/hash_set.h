#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "absl/strings/string_view.h"
#include "base/allocator.h"

namespace sluice {

inline size_t HashOfKey(absl::string_view key) { return absl::Hash<absl::string_view>()(key); }

// An abseil set of small slots that carry their hashes, charged to the current budget. A slot has
// `hash()`. What is looked for has that and `Matches(slot)`.
template <typename Slot>
class HashSet {
 public:
  size_t size() const { return slots_.size(); }
  size_t bytes() const { return slots_.capacity() * (sizeof(Slot) + 1); }

  // Null if there is none.
  template <typename Wanted>
  const Slot* Find(const Wanted& wanted) const {
    const auto found = slots_.find(wanted);
    return found == slots_.end() ? nullptr : &*found;
  }

  // `make` gives the slot if there is none. If it throws, the set can only be destroyed.
  template <typename Wanted, typename Make>
  const Slot& FindOrAdd(const Wanted& wanted, Make make) {
    if (size() >= room_) [[unlikely]]
      Reserve(2 * size() + 1);
    return *slots_.lazy_emplace(wanted, [&](const auto& construct) { construct(make()); });
  }

  // Unless it is flattened, GCC drops the table's prefetch(): see Prefetch().
  template <typename Wanted>
  [[gnu::flatten]] void Prefetch(const Wanted& wanted) const {
    slots_.prefetch(wanted);
  }

  // Abseil's own growing can't survive an allocation that throws, but its constructor can.
  [[gnu::noinline]] void Reserve(size_t count) {
    if (count <= room_) return;
    Slots larger(std::max<size_t>(count + count / 7, 15));
    for (const Slot& slot : slots_) larger.insert(slot);
    slots_.swap(larger);
    room_ = slots_.capacity() - slots_.capacity() / 8 - 1;
  }

  // A small one keeps its memory.
  void Clear() {
    constexpr size_t kSmall = 64;
    if (slots_.capacity() > kSmall) *this = {};
    slots_.clear();
  }

  auto begin() const { return slots_.begin(); }
  auto end() const { return slots_.end(); }

 private:
  struct Hash {
    using is_transparent = void;
    size_t operator()(const auto& slot) const { return slot.hash(); }
  };
  struct Equal {
    using is_transparent = void;
    // Only Reserve() compares two slots, and those differ.
    bool operator()(const Slot& a, const Slot& b) const { return &a == &b; }
    bool operator()(const Slot& slot, const auto& wanted) const { return wanted.Matches(slot); }
  };
  using Slots = absl::flat_hash_set<Slot, Hash, Equal, ChargedAllocator<Slot>>;

  Slots slots_;
  size_t room_ = 0;
};

}  // namespace sluice
