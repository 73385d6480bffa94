#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/hash/hash.h"
#include "absl/strings/string_view.h"
#include "base/prefetch.h"
#include "record/arena.h"

namespace sluice {

// Numbers distinct keys from 0, in the order in which they first appear. Memory runs out long
// before its 32-bit numbers do.
class KeyNumbers {
 public:
  size_t size() const { return slots_.size(); }
  // The memory that it takes.
  size_t bytes() const { return keys_.bytes() + slots_.capacity() * (sizeof(Slot) + 1); }

  std::optional<size_t> Find(absl::string_view key) const {
    const auto found = slots_.find(Wanted{HashOf(key), key});
    return found == slots_.end() ? std::nullopt : std::optional<size_t>(found->number);
  }

  // The key's number, which is the size() before the call if the key is new.
  size_t Insert(absl::string_view key) {
    const Wanted wanted{HashOf(key), key};
    const auto next = static_cast<uint32_t>(size());
    return slots_
        .lazy_emplace(wanted,
                      [&](const auto& construct) { construct(NewSlot(wanted.hash, next, key)); })
        ->number;
  }

  // A look-up in a large table is mostly waiting for memory. Call this for each key some turns
  // before it is looked up. It starts those reads, and returns the likely number of a key that it
  // was given a few calls ago, so that the caller can do the same for what it keeps by number.
  // Unless it is flattened, GCC drops the table's prefetch(): see Prefetch().
  [[gnu::flatten]] std::optional<size_t> Foresee(absl::string_view key) {
    const Wanted newest{HashOf(key)};
    slots_.prefetch(newest);
    const auto found =
        slots_.find(Wanted{std::exchange(foreseen_[turn_++ % foreseen_.size()], newest.hash)});
    if (found == slots_.end()) return std::nullopt;
    if (!found->is_short()) Prefetch(found->stored);
    return found->number;
  }

  void Clear() {
    decltype(slots_)().swap(slots_);
    keys_.Release();
  }

 private:
  // A short key, such as an id, stands in its slot, which spares a look-up one read of memory.
  struct Slot {
    static constexpr size_t kMaxShort = 7;

    bool is_short() const { return (hash & 1) != 0; }

    // `key` must have this hash. A call of memcmp would read on into the next cache line.
    bool Holds(absl::string_view key) const {
      if (is_short()) return packed == Pack(key);
      uint32_t size = 0;
      std::memcpy(&size, stored, sizeof size);
      return absl::string_view(stored + sizeof size, size) == key;
    }

    uint32_t hash;  // Its last bit says whether the key is short.
    uint32_t number;
    // Either way the key's size, then its bytes.
    union {
      uint64_t packed;
      const char* stored;
    };
  };

  // Without a key, any with that hash.
  struct Wanted {
    uint32_t hash;
    std::optional<absl::string_view> key;
  };

  struct Hash {
    using is_transparent = void;
    size_t operator()(const auto& slot) const {
      return slot.hash * size_t{0x9E3779B97F4A7C15} >> 16;
    }
  };

  struct Equal {
    using is_transparent = void;
    bool operator()(const Slot& a, const Slot& b) const { return a.number == b.number; }
    bool operator()(const Slot& slot, const Wanted& wanted) const {
      return slot.hash == wanted.hash && (!wanted.key || slot.Holds(*wanted.key));
    }
  };

  static uint64_t Pack(absl::string_view short_key) {
    uint64_t packed = short_key.size();
    for (const char byte : short_key) packed = packed << 8 | static_cast<uint8_t>(byte);
    return packed;
  }

  static uint32_t HashOf(absl::string_view key) {
    return static_cast<uint32_t>(absl::Hash<absl::string_view>()(key) << 1) |
           (key.size() <= Slot::kMaxShort ? 1 : 0);
  }

  Slot NewSlot(uint32_t hash, uint32_t number, absl::string_view key) {
    Slot slot{hash, number, {}};
    if (slot.is_short()) {
      slot.packed = Pack(key);
      return slot;
    }
    const auto size = static_cast<uint32_t>(key.size());
    char* stored = keys_.Allocate(sizeof size + size);
    std::memcpy(stored, &size, sizeof size);
    CopyBytes(key, stored + sizeof size);
    slot.stored = stored;
    return slot;
  }

  Arena keys_;
  absl::flat_hash_set<Slot, Hash, Equal> slots_;
  std::array<uint32_t, 8> foreseen_{};
  size_t turn_ = 0;
};

}  // namespace sluice
