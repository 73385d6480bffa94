#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "record/arena.h"
#include "store/resources.h"
#include "store/spill_file.h"

namespace sluice {

// A list of texts, to be read in any order. Those that come when memory is short go to disk.
class RecordStore {
 public:
  explicit RecordStore(const Resources& resources)
      : budget_(resources.budget), charge_(budget_), file_(resources) {}

  size_t size() const { return in_memory_.size() + file_ends_.size(); }

  absl::Status Add(absl::string_view text);
  // Makes all that was added readable.
  absl::Status Seal() { return file_.Flush(); }

  // The result lives as long as the store and `arena`. Thread-safe.
  absl::StatusOr<absl::string_view> Read(size_t index, Arena& arena) const;

 private:
  Budget& budget_;
  Charge charge_;
  Arena texts_;
  std::vector<absl::string_view> in_memory_;
  bool full_ = false;
  SpillFile file_;
  std::vector<uint64_t> file_ends_;
};

}  // namespace sluice
