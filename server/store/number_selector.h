#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "record/numbers/decimal.h"
#include "record/value.h"
#include "store/sorter.h"

namespace sluice {

// Finds the number that would stand at some place if all were sorted. Everyday numbers are scaled
// to integers, among which selecting takes linear time. It sorts any others, and any that don't fit
// in memory.
class NumberSelector {
 public:
  // `resources` must outlive it.
  explicit NumberSelector(const Resources& resources) : resources_(resources) {}

  uint64_t size() const { return sorter_ != nullptr ? sorter_->size() : scaled_.size(); }

  // `number` may be binary, and so may the results below.
  absl::Status Add(Value number) {
    // As a rule it has as many places as those before, or fewer.
    if (const auto shift = static_cast<uint32_t>(number.exponent() - exponent_);
        number.is_binary() && shift <= static_cast<uint32_t>(-exponent_) && sorter_ == nullptr &&
        scaled_.size() < scaled_.capacity()) [[likely]] {
      scaled_.push_back(Int128{number.coefficient()} * kPowersOfTen[shift]);
      return absl::OkStatus();
    }
    return AddAny(number);
  }

  // The number at `index` from the lowest, and the next, or the same again if there is none. Call
  // it once.
  absl::StatusOr<std::pair<Value, Value>> Select(uint64_t index, Arena& arena);

 private:
  __extension__ using Int128 = __int128;

  // Drops many of those that aren't from the place `first` to `last`, and returns how many were
  // lower.
  uint64_t KeepNear(uint64_t first, uint64_t last);
  absl::Status AddAny(Value number);
  bool TryAddScaled(Value binary);
  Value Unscaled(Int128 coefficient, Arena& arena) const;
  absl::Status AddToSorter(Value number);
  absl::Status MoveToSorter();

  const Resources& resources_;
  // Each number is one of these × 10^`exponent_`.
  absl::InlinedVector<Int128, 16, ChargedAllocator<Int128>> scaled_;
  int32_t exponent_ = 0;
  // In their place.
  std::unique_ptr<Sorter> sorter_;
  Buffer key_;
};

}  // namespace sluice
