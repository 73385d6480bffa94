#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "base/prefetch.h"
#include "record/arena.h"
#include "store/resources.h"
#include "store/spill_file.h"

namespace sluice {

// A list of byte strings that tell their own length, such as packed values, to be read in any
// order. Those that come when memory is short go to disk.
class RecordStore {
 public:
  // What one reader has read from disk beyond the string that it asked for.
  struct ReadAhead {
    uint64_t offset = 0;
    Buffer bytes;
  };

  explicit RecordStore(const Resources& resources) : budget_(resources.budget), file_(resources) {}

  size_t size() const { return in_memory_.size() + file_ends_.size(); }

  absl::Status Add(absl::string_view bytes);
  // The same for some that follow each other in `bytes`, and end at those offsets.
  absl::Status AddAll(absl::string_view bytes, std::span<const size_t> ends);
  // Makes all that was added readable.
  absl::Status Seal() { return file_.Flush(); }

  // The rest is thread-safe. Results live as long as the store and `arena`.

  // Null unless it is in memory.
  const char* Find(size_t index) const {
    return index < in_memory_.size() ? in_memory_[index] : nullptr;
  }
  absl::StatusOr<const char*> Read(size_t index, Arena& arena) const;
  // The same for a reader that mostly goes forward.
  absl::StatusOr<const char*> Read(size_t index, ReadAhead& ahead, Arena& arena) const;
  // Those from `begin` up to `end`, with one read of the disk.
  absl::StatusOr<std::span<const char* const>> Read(size_t begin, size_t end, Arena& arena) const;

  // These start to fetch what Find() reads, and the start of what it gives.
  void PrefetchAddress(size_t index) const {
    if (index < in_memory_.size()) Prefetch(static_cast<const void*>(&in_memory_[index]));
  }
  void PrefetchString(size_t index) const {
    if (index < in_memory_.size()) PrefetchLines(in_memory_[index], /*offset=*/0, /*lines=*/2);
  }

 private:
  uint64_t FileOffset(size_t index) const {
    return index == in_memory_.size() ? 0 : file_ends_[index - in_memory_.size() - 1];
  }

  Budget budget_;
  std::unique_ptr<Arena> arena_;
  Vector<const char*> in_memory_;
  bool is_full_ = false;
  SpillFile file_;
  Vector<uint64_t> file_ends_;
};

}  // namespace sluice
