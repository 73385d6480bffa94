#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "store/entry.h"
#include "store/key_numbers.h"
#include "store/resources.h"
#include "store/sorter.h"

namespace sluice {

// Brings together entries with equal keys: groups in the order in which their keys first appeared,
// and each one's members in the order of their arrival.
//
// Keys are numbered in a hash table while there is room. Keys that first appear after that are
// sorted on disk instead, and all come after the numbered ones, so the order is the same either
// way.
class Grouper {
 public:
  explicit Grouper(const Resources& resources)
      : budget_(resources.budget), charge_(budget_), by_group_(resources), by_key_(resources) {}

  // The number of the key's group, from 0, or nothing if the key came too late to get one. A step
  // that can fold a group as it goes does so for the numbered ones, and Add()s only the rest.
  std::optional<size_t> Number(absl::string_view key);

  // As in KeyNumbers.
  std::optional<size_t> Foresee(absl::string_view key) { return numbers_.Foresee(key); }

  absl::Status Add(const Entry& entry);

  // Visits what was added, without the keys. `starts_group` is true for each group's first member.
  absl::Status Drain(absl::FunctionRef<absl::Status(const Entry&, bool starts_group)> visit);

 private:
  absl::Status AddToGroup(uint64_t group, const Entry& entry);

  Budget& budget_;
  Charge charge_;
  KeyNumbers numbers_;
  bool full_ = false;
  Sorter by_group_;
  // The entries whose keys have no number, each with its order of arrival before its note.
  Sorter by_key_;
  uint64_t arrivals_ = 0;
  std::string scratch_;
};

}  // namespace sluice
