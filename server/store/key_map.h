#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "absl/strings/string_view.h"
#include "base/prefetch.h"
#include "record/arena.h"
#include "store/hash_set.h"

namespace sluice {

// Keys, each with a 32-bit value.
class KeyMap {
 public:
  // A key with its hash, to be worked out once.
  class Key {
   public:
    Key() = default;
    explicit Key(absl::string_view bytes)
        : bytes_(bytes),
          hash_(static_cast<uint32_t>(HashOfKey(bytes) << 1) |
                (bytes.size() <= kMaxShort ? 1 : 0)) {}
    Key(absl::string_view bytes, uint32_t short_hash) : bytes_(bytes), hash_(short_hash) {}

    uint32_t short_hash() const { return hash_; }
    size_t hash() const { return Spread(hash_); }
    template <typename Slot>
    bool Matches(const Slot& slot) const {
      if (slot.short_hash != hash_) return false;
      if (is_short()) return slot.packed == Packed();
      const char* stored = slot.stored;
      return SameBytes(ReadPart(stored), bytes_);
    }

   private:
    friend class KeyMap;

    bool is_short() const { return (hash_ & 1) != 0; }
    uint64_t Packed() const { return bytes_.empty() ? 0 : LoadShort(bytes_) << 8 | bytes_.size(); }

    absl::string_view bytes_;
    uint32_t hash_ = 0;  // Its last bit says whether the key is short.
  };

  size_t size() const { return slots_.size(); }
  void Reserve(size_t count) { slots_.Reserve(count); }

  // Null if it has no such key.
  const uint32_t* Find(const Key& key) const {
    const Slot* slot = slots_.Find(key);
    return slot == nullptr ? nullptr : &slot->value;
  }

  // The key's value, which is `value` if the key is new.
  uint32_t& FindOrAdd(const Key& key, uint32_t value) {
    return slots_
        .FindOrAdd(key,
                   [&] {
                     Slot slot{key.hash_, value, {}};
                     if (key.is_short()) {
                       slot.packed = key.Packed();
                     } else {
                       char* stored = keys_.Allocate(key.bytes_.size() + sizeof(uint32_t) + 1);
                       CopyBytes(key.bytes_, WriteVarint(key.bytes_.size(), stored));
                       slot.stored = stored;
                     }
                     return slot;
                   })
        .value;
  }

  // Numbers distinct keys from 0, in the order in which they first come. Memory runs out long
  // before the numbers do.
  uint32_t Number(absl::string_view key) { return FindOrAdd(Key(key), size()); }

  // For a map of those numbers: the keys, in their order. They live as long as it and `arena`.
  Vector<absl::string_view> KeysByNumber(Arena& arena) const {
    Vector<absl::string_view> keys(size());
    for (const Slot& slot : slots_) {
      if ((slot.short_hash & 1) == 0) {
        const char* stored = slot.stored;
        keys[slot.value] = ReadPart(stored);
        continue;
      }
      keys[slot.value] = arena.Copy(BytesOf(slot.packed).substr(1, slot.packed & 0xFF));
    }
    return keys;
  }

  // A look-up in a large map is mostly waiting for memory. For many keys, call the first for each,
  // and then the second, which returns the likely value, or null.
  void PrefetchSlot(uint32_t short_hash) const { slots_.Prefetch(AnyKey{short_hash}); }
  const uint32_t* PrefetchKey(uint32_t short_hash) const {
    const Slot* slot = slots_.Find(AnyKey{short_hash});
    if (slot == nullptr) return nullptr;
    if ((short_hash & 1) == 0) Prefetch(slot->stored);
    return &slot->value;
  }

 private:
  // A short key, such as an id, stands in its slot, which spares a look-up one read of memory.
  static constexpr size_t kMaxShort = 7;

  static size_t Spread(uint32_t short_hash) {
    return short_hash * size_t{0x9E3779B97F4A7C15} >> 16;
  }

  struct Slot {
    size_t hash() const { return Spread(short_hash); }

    uint32_t short_hash;
    mutable uint32_t value;
    // Either way the key's size, then its bytes.
    union {
      uint64_t packed;
      const char* stored;
    };
  };

  struct AnyKey {
    size_t hash() const { return Spread(short_hash); }
    bool Matches(const Slot& slot) const { return slot.short_hash == short_hash; }

    uint32_t short_hash;
  };

  Arena keys_;
  HashSet<Slot> slots_;
};

}  // namespace sluice
