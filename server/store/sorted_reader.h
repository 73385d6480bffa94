#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "base/buffer.h"
#include "base/status_macros.h"
#include "store/sorter.h"

namespace sluice {

// Merges sorted entries: by key, then by morsel, then in the order of their sources, which must
// outlive it.
class SortedReader {
 public:
  // Some of what each of several sorters has in memory.
  using Slice = std::vector<std::span<const char* const>>;

  // Cuts all that sealed sorters have, none of it on disk, into slices that follow each other.
  static std::vector<Slice> Split(std::span<const Sorter* const> sorters);

  explicit SortedReader(const Slice& slice);
  // All that sealed sorters have.
  explicit SortedReader(std::span<const Sorter* const> sorters);
  SortedReader(const SpillFile& file, std::span<const Sorter::Run> runs);

  // Moves to the first entry, or the next. False at the end.
  absl::StatusOr<bool> Next();
  // Valid until then.
  const SortEntry& entry() const { return heap_.front()->entry; }

  template <typename Visit>
  absl::Status ForEach(Visit visit) {
    while (true) {
      ASSIGN_OR_RETURN(const bool more, Next());
      if (!more) return absl::OkStatus();
      RETURN_IF_ERROR(visit(entry()));
    }
  }

 private:
  // Goes through entries in memory, or through a run.
  struct Cursor {
    absl::StatusOr<bool> Next();
    absl::Status Fill(size_t needed);

    std::span<const char* const> in_memory;
    const SpillFile* file = nullptr;
    Sorter::Run unread{};
    size_t read_bytes = 0;
    Buffer buffer;
    size_t at = 0;
    SortEntry entry;
  };

  void AddRuns(const SpillFile& file, std::span<const Sorter::Run> runs);
  absl::Status Start();
  void SiftDown(size_t place);

  std::vector<Cursor> cursors_;
  std::vector<Cursor*> heap_;
  bool has_started_ = false;
};

// Visits all that `sorter` has, in order, and makes it as new.
template <typename Visit>
absl::Status Drain(Sorter& sorter, Visit visit) {
  RETURN_IF_ERROR(sorter.Seal());
  const Sorter* const sealed = &sorter;
  RETURN_IF_ERROR(SortedReader(std::span(&sealed, 1)).ForEach(visit));
  sorter.Clear();
  return absl::OkStatus();
}

}  // namespace sluice
