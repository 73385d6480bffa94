#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "record/arena.h"
#include "store/entry.h"
#include "store/resources.h"
#include "store/spill_file.h"

namespace sluice {

// An entry is valid during its visit.
using EntryVisitor = absl::FunctionRef<absl::Status(const Entry&)>;

// Orders entries by key, and those with equal keys by arrival. When its budget says so, it moves
// them to disk in sorted runs, which it merges at the end. No key may be a prefix of another.
class Sorter {
 public:
  explicit Sorter(const Resources& resources) : resources_(resources), charge_(resources.budget) {}

  absl::Status Add(const Entry& entry);

  // Visits the entries in order, and forgets them.
  absl::Status Drain(EntryVisitor visit);

 private:
  struct Slot {
    uint64_t prefix;  // Eight bytes of the key, as a number.
    uint64_t arrival;
    const char* stored;
  };

  struct Run {
    uint64_t begin;
    uint64_t end;
  };

  class RunReader;

  // For some of `slots_` whose keys agree before `offset`. False if the keys end there.
  bool LoadPrefixes(std::span<Slot> slots, size_t offset);
  absl::Status Sort();
  absl::Status VisitInMemory(EntryVisitor visit);
  absl::Status Spill();
  absl::Status Merge(const SpillFile& file, const std::vector<Run>& runs, EntryVisitor visit);
  void Forget();

  Resources resources_;
  Charge charge_;
  Arena arena_;
  std::vector<Slot> slots_;
  std::unique_ptr<SpillFile> file_;
  std::vector<Run> runs_;
};

}  // namespace sluice
