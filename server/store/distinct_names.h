#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <vector>

#include "absl/strings/string_view.h"
#include "store/key_map.h"
#include "store/resources.h"

namespace sluice {

// The distinct names that lanes meet, in the order in which they first came. Names are the same if
// their keys are.
class DistinctNames {
 public:
  // All of them.
  struct List {
    // The place of the name with that key, which must have been added.
    size_t PlaceOf(absl::string_view key) const { return *places.Find(KeyMap::Key(key)); }

    Vector<absl::string_view> names;
    KeyMap places;
  };

  DistinctNames(size_t lanes, const Resources& resources)
      : budget_(resources.budget), lanes_(lanes) {}

  // Returns how many that lane has met. Only it may call this, and its morsels must not decrease.
  size_t Add(absl::string_view key, absl::string_view name, size_t lane, uint64_t morsel);

  // Not while a lane adds one.
  std::unique_ptr<const List> SoFar() const;
  // The first call ends the input. Thread-safe.
  const List& All() { return is_merged_.load(std::memory_order_acquire) ? *all_ : Merge(); }

 private:
  struct Name {
    absl::string_view key;
    absl::string_view text;
    uint64_t morsel;
  };

  struct Lane {
    KeyMap keys;
    Vector<Name> names;
    Arena bytes;
  };

  const List& Merge();

  const Budget budget_;
  std::vector<std::unique_ptr<Lane>> lanes_;
  std::mutex mutex_;
  std::unique_ptr<const List> all_;
  std::atomic<bool> is_merged_ = false;
};

}  // namespace sluice
