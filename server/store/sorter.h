#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/buffer.h"
#include "record/arena.h"
#include "store/resources.h"
#include "store/spill_file.h"

namespace sluice {

// What a sorter holds.
struct SortEntry {
  // Stands before the two texts wherever an entry is stored.
  struct Header {
    uint32_t key_size;
    uint32_t payload_size;
    uint64_t morsel;
    int64_t position;
  };

  static SortEntry Load(const char* stored) {
    const auto header = LoadAt<Header>(stored);
    const char* key = stored + sizeof header;
    return {{key, header.key_size},
            {key + header.key_size, header.payload_size},
            header.morsel,
            header.position};
  }

  size_t stored_size() const { return sizeof(Header) + key.size() + payload.size(); }

  absl::string_view key;
  absl::string_view payload;
  // Orders equal keys that different sorters got.
  uint64_t morsel = 0;
  int64_t position = 0;
};

// Orders entries by key, and those with equal keys by arrival, in which their morsels must not
// decrease. When its budget says so, it moves them to disk in sorted runs. No key may be a prefix
// of another. Used by one thread at a time; a SortedReader merges the sorters of many.
class Sorter {
 public:
  // A stretch of its file.
  struct Run {
    uint64_t begin;
    uint64_t end;
  };

  // It may drop any but the first `wanted` entries.
  explicit Sorter(Resources resources, uint64_t wanted = UINT64_MAX);

  // Whether an entry with that key would be dropped.
  bool IsUnwanted(absl::string_view key) const {
    if (last_wanted_.empty()) return false;
    // Most differ in their first bytes, which spares a call.
    if (key.size() >= 4 && last_wanted_.size() >= 4) {
      const uint32_t own = be32toh(LoadAt<uint32_t>(key.data()));
      const uint32_t last = be32toh(LoadAt<uint32_t>(last_wanted_.data()));
      if (own != last) return own > last;
    }
    return key >= last_wanted_.view();
  }

  absl::Status Add(const SortEntry& entry);

  // The entries that it has not dropped.
  uint64_t size() const { return on_disk_ + entries_.size(); }

  // Ends the input. Some entries are then in memory, in order, and the others in a few runs.
  absl::Status Seal();
  std::span<const char* const> in_memory() const { return entries_; }
  std::span<const Run> runs() const { return runs_; }
  const SpillFile& file() const { return *file_; }
  const Resources& resources() const { return resources_; }

  // Makes it as new, but keeps a little memory.
  void Clear();

 private:
  absl::Status Sort();
  absl::Status DropUnwanted();
  absl::Status Spill();
  absl::Status MergeRuns();

  Resources resources_;
  const uint64_t wanted_;
  Buffer last_wanted_;
  std::unique_ptr<Arena> arena_;
  size_t checked_bytes_ = 0;
  Vector<const char*> entries_;
  // How many bytes the keys of `entries_` all start with.
  size_t shared_prefix_ = 0;
  std::unique_ptr<SpillFile> file_;
  std::vector<Run> runs_;
  uint64_t on_disk_ = 0;
};

}  // namespace sluice
