#pragma once

#include <cstddef>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "record/arena.h"
#include "store/disk_map.h"
#include "store/hash_set.h"

namespace sluice {

// Bytes by key, which are written once and then read by many threads. Those that come when memory
// is short go to disk. It must be made and written under its budget's scope.
class Dictionary {
 public:
  explicit Dictionary(const Resources& resources) : budget_(resources.budget), disk_(resources) {}

  // The key must be new.
  absl::Status Add(absl::string_view key, absl::string_view bytes);
  absl::Status Seal() { return disk_.Commit(); }

  // The key must have been added. The result may lie in `buffer`.
  absl::StatusOr<absl::string_view> At(absl::string_view key, Buffer& buffer) const;

  // Whether look-ups wait for memory. If so, call the first of these well before a key's look-up,
  // and the second in between.
  bool is_large() const { return slots_.size() > 4096; }
  void PrefetchSlot(absl::string_view key) const { slots_.Prefetch(Wanted(key)); }
  void PrefetchEntry(absl::string_view key) const;

 private:
  struct Slot {
    size_t hash() const { return own_hash; }

    size_t own_hash;
    // Two parts: the key and its bytes.
    const char* entry;
  };

  struct Wanted {
    explicit Wanted(absl::string_view key, bool by_hash_alone = false)
        : own_hash(HashOfKey(key)), key(key), by_hash_alone(by_hash_alone) {}

    size_t hash() const { return own_hash; }
    bool Matches(const Slot& slot) const {
      const char* at = slot.entry;
      return slot.own_hash == own_hash && (by_hash_alone || SameBytes(ReadPart(at), key));
    }

    size_t own_hash;
    absl::string_view key;
    bool by_hash_alone;
  };

  const Budget budget_;
  Arena entries_;
  HashSet<Slot> slots_;
  bool is_full_ = false;
  DiskMap disk_;
};

}  // namespace sluice
