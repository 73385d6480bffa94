#pragma once

#include <cstdint>
#include <span>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "expr/expr.h"
#include "state/state_reader.h"
#include "state/state_writer.h"
#include "steps/step.h"

namespace sluice {

// Saves the groups of a KeyedStep, one at a time, and makes them again. A group is saved as its
// totals, or else as the records or the inputs that it has kept. Immutable.
class GroupArchive {
 public:
  struct Layout {
    // A group's label has the parts of its key. Otherwise its first record gives them.
    bool keeps_key;
    // Morsels are arrivals, and are saved, since groups may yet be merged that were open together.
    bool has_arrivals = false;
  };

  // Gives the group to add to, which has that key and the position of its first record. It is
  // called again for each member, so that it can spill in between.
  using Placer = absl::FunctionRef<absl::StatusOr<Group>(std::span<const Value>, int64_t)>;

  // The first two must outlive it.
  GroupArchive(const KeyedStep& step, std::span<const Expr* const> key, Layout layout)
      : step_(step), key_(key), layout_(layout) {}

  // `packed_key` is the part of the group's label that has its key.
  absl::Status Save(Group group, const char* packed_key, KeyedStep::Members members,
                    StateWriter& state) const;
  // Returns the group's size.
  absl::StatusOr<uint64_t> Restore(StateReader& state, Placer place, Output& out) const;

 private:
  struct Head {
    int64_t position;
    uint64_t size;
    ValueList key;
  };

  void WriteArrival(uint64_t arrival, StateWriter& state) const;
  // Makes it the morsel at hand, which never decreases within a list.
  void ReadArrival(uint64_t least, StateReader& state) const;

  absl::Status SaveTotals(const Totals& totals, Group group, KeyedStep::Members members,
                          StateWriter& state) const;
  absl::Status RestoreTotals(const Totals& totals, const Head& head, StateReader& state,
                             Placer place, Output& out) const;
  absl::Status RestoreInputs(const Head& head, StateReader& state, Placer place, Output& out) const;
  absl::Status RestoreRecords(Head& head, StateReader& state, Placer place, Output& out) const;

  const KeyedStep& step_;
  const std::span<const Expr* const> key_;
  const Layout layout_;
};

}  // namespace sluice
