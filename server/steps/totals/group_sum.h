#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "record/numbers/sum.h"
#include "steps/totals/accumulator.h"

namespace sluice {

// An exact sum that lies in a group: a Sum in its state, and the rest in a cell. Immutable.
class GroupSum {
 public:
  explicit GroupSum(const Share& share)
      : offset_(share.TakeState<Sum>()), cell_(share.TakeCell()) {}

  Sum& fixed(Group group) const { return group.state<Sum>(offset_); }
  absl::string_view rest(Group group) const { return group.cell(cell_); }

  // `number` may be binary.
  [[gnu::always_inline]] void Add(Group group, Value number) const {
    if (!fixed(group).TryAdd(number)) [[unlikely]]
      AddToRest(group, number);
  }
  void Add(Group group, const Sum& term) const {
    if (!fixed(group).TryAdd(term)) [[unlikely]]
      SetRest(group, Sum::AddToRest(rest(group), std::exchange(fixed(group), term)));
  }
  void Merge(Group into, Group other) const {
    Add(into, fixed(other));
    if (!rest(other).empty()) SetRest(into, Sum::AddRests(rest(into), rest(other)));
  }

  Decimal Total(Group group) const { return fixed(group).Total(rest(group)); }

  // The sum with all its digits, as a partial has it.
  Value Exact(Group group, Arena& arena) const {
    return Value::Number(arena.Copy(fixed(group).ExactTotal(rest(group))));
  }
  static bool IsExact(Value value) { return value.is_number() && Sum::IsExactTotal(value.text()); }
  void AddExact(Group group, Value exact) const {
    if (!fixed(group).TryAdd(exact)) SetRest(group, Sum::AddRests(rest(group), exact.text()));
  }

 private:
  [[gnu::noinline]] void AddToRest(Group group, Value number) const {
    SetRest(group, Sum::AddToRest(rest(group), number));
  }
  // A rest that is back at zero must not keep a moving sum slow.
  void SetRest(Group group, const std::string& rest) const {
    group.SetCell(cell_, rest == "0" ? absl::string_view() : rest);
  }

  const size_t offset_;
  const size_t cell_;
};

}  // namespace sluice
