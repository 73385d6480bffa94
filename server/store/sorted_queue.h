#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "store/sorted_reader.h"
#include "store/sorter.h"

namespace sluice {

// A priority queue of entries, the lowest key first, which go to disk when memory is short. Each
// commit sorts what is new into a run, and takes in the earlier runs that are not much longer, so
// there are few. No key may be a prefix of another, and equal ones come in any order.
class SortedQueue {
 public:
  explicit SortedQueue(Resources resources) : resources_(std::move(resources)) {}

  // The entry is in the queue once it is committed.
  absl::Status Add(const SortEntry& entry);
  absl::Status Commit();

  bool empty() const { return runs_.empty(); }
  // Valid until the next Pop() or Commit().
  const SortEntry& front() const { return runs_[first_]->reader->entry(); }
  absl::Status Pop();

 private:
  struct Run {
    explicit Run(const Resources& resources) : sorter(resources) {}

    Sorter sorter;
    // It stands at the first of the entries that are left.
    std::unique_ptr<SortedReader> reader;
    uint64_t left = 0;
  };

  void FindFirst();

  const Resources resources_;
  std::unique_ptr<Run> pending_;
  // The oldest first. None is empty.
  std::vector<std::unique_ptr<Run>> runs_;
  // The one with the lowest key.
  size_t first_ = 0;
};

}  // namespace sluice
