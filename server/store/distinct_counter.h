#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "store/key_map.h"
#include "store/sorted_reader.h"

namespace sluice {

// Counts distinct keys, on disk if need be.
class DistinctCounter {
 public:
  explicit DistinctCounter(const Resources& resources) : late_(resources) {}

  // Spares it growing, if up to so many keys come.
  void Expect(uint64_t count) {
    constexpr uint64_t kMostExpected = 400'000;
    const Budget& budget = late_.resources().budget;
    const Budget::Scope scope(budget);
    if (budget.HasRoomToPin())
      kept_.Reserve(std::min({count, kMostExpected, late_.resources().limits.call_memory / 256}));
  }

  absl::Status Add(absl::string_view key) {
    constexpr size_t kAlwaysKept = 1024;
    const Budget& budget = late_.resources().budget;
    if (is_full_)
      return kept_.Find(KeyMap::Key(key)) != nullptr ? absl::OkStatus() : late_.Add({key});
    const Budget::Scope scope(budget);
    is_full_ = kept_.Number(key) % kAlwaysKept == kAlwaysKept - 1 && !budget.HasRoomToPin();
    return absl::OkStatus();
  }

  // Call it once.
  absl::StatusOr<uint64_t> Count() {
    uint64_t count = kept_.size();
    if (!is_full_) return count;
    Buffer last;
    RETURN_IF_ERROR(Drain(late_, [&](const SortEntry& entry) {
      count += entry.key == last.view() ? 0 : 1;
      last.Clear();
      last.Append(entry.key);
      return absl::OkStatus();
    }));
    return count;
  }

 private:
  KeyMap kept_;
  bool is_full_ = false;
  // The keys that first came after that.
  Sorter late_;
};

}  // namespace sluice
