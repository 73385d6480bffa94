// How a total is computed. Each is one class, which serves every step that takes totals.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "expr/total_calls.h"
#include "steps/step.h"
#include "steps/totals/frame.h"

namespace sluice {

// A call's share of what is kept for a group, which it takes from the end of the group's shape.
// The call must outlive all that is made of it.
struct Share {
  template <typename State>
  size_t TakeState() const {
    return std::exchange(shape.state_bytes, shape.state_bytes + (sizeof(State) + 7) / 8 * 8);
  }
  size_t TakeCell() const { return shape.cells++; }
  // Returns the number that its members must start with, as a varint.
  size_t TakeMembers(bool in_order) const {
    shape.ignores_member_order = !in_order && (shape.ignores_member_order || !shape.has_members);
    shape.has_members = true;
    return number;
  }

  const TotalCall& call;
  size_t number;
  GroupShape& shape;
};

// Gives a call's result after each of a key's records, which come in order. Immutable.
//
// `inputs` has a value for each of the call's, and those may be binary. If the call
// takes_numbers(), its input is null, missing or a number, which is binary if it can be.
class RunningTotal {
 public:
  virtual ~RunningTotal() = default;

  // For a total that covers so many records. If this is not null, it stands in for the other two.
  virtual std::unique_ptr<Frame> NewFrame(uint64_t length, Evaluator& evaluator) const = 0;

  // False, having failed, for a record that would spoil the results of all later ones.
  virtual bool Admits(Group /*group*/, const Value* /*inputs*/, Evaluator& /*evaluator*/) const {
    return true;
  }
  // Adds a record, which the group's size() counts already, and returns the result.
  virtual Value Advance(Group group, const Value* inputs, Output& out) const = 0;

  // For what it keeps in a group's state and cells. Restore() gets a new group, of the size 0.
  virtual void Save(Group group, StateWriter& state) const = 0;
  virtual void Restore(Group group, StateReader& state, Output& out) const = 0;
};

// Also gives one result for all of a key's records, which may come to several groups that are then
// merged.
//
// A fault that depends on other records, such as an overflow, shows only in Result(). So it comes
// at the same moment however the records were split.
class Accumulator : public RunningTotal {
 public:
  // What it keeps while it reads a group's members.
  class Reader {
   public:
    virtual ~Reader() = default;

    virtual absl::Status Add(absl::string_view member) = 0;
    virtual Value Result() = 0;
  };

  // Some rows of a batch.
  struct Batch {
    Rows rows;
    // By row.
    const Group* groups;
    std::span<const Column> inputs;
    // If the call orders() and its last input is a number: that in binary form. It may be missing.
    Column ranks;
    int64_t first_position;
  };

  // It is not called for a call without inputs, and must not ask for the group's size().
  virtual void Add(Group group, const Value* inputs, Output& out) const = 0;
  // The same for each row. Make() writes it.
  virtual void AddAll(const Batch& /*batch*/, Output& /*out*/) const {}
  // A class may hide this with a quick test for a row that would change nothing.
  static bool Ignores(Group /*group*/, Value /*rank*/) { return false; }
  // As in KeyedStep.
  virtual void Merge(Group into, Group other) const = 0;
  // If this is not null, it gives the result. It gets the members, less their number.
  virtual std::unique_ptr<Reader> NewReader(Group /*group*/, const Resources& /*resources*/,
                                            Evaluator& /*evaluator*/) const {
    return nullptr;
  }
  virtual Value Result(Group group, Evaluator& evaluator) const = 0;
  // If that failed: the position of the first record at fault, or 0.
  virtual int64_t Culprit(Group /*group*/) const { return 0; }

  Value Advance(Group group, const Value* inputs, Output& out) const final {
    Add(group, inputs, out);
    return Result(group, out.evaluator());
  }

  // Unless it has members, what it keeps can go to another server as a *partial* of so many values.
  virtual size_t partial_size() const { return 0; }
  // Appends them. They may be binary.
  virtual void WritePartial(Group /*group*/, const Locator& /*locator*/, Evaluator& /*evaluator*/,
                            ValueList& /*partial*/) const {}
  // Whether AddPartial() can take these, which may be any values.
  virtual bool IsPartial(const Value* /*partial*/) const { return true; }
  // As Add() for all its records, which the group's size() counts as one.
  virtual void AddPartial(Group /*group*/, const Value* /*partial*/, Output& /*out*/) const {}

  // It is saved as its partial, and then as its members, less their number.
  void Save(Group group, StateWriter& state) const override;
  void Restore(Group group, StateReader& state, Output& out) const override;
  virtual void SaveMember(absl::string_view /*member*/, StateWriter& /*state*/) const {}
  virtual void RestoreMember(Group /*group*/, StateReader& state, Output& /*out*/) const {
    state.Require(false, "a value for a total that keeps none");
  }
  // The morsel that Restore() must be at, for Merge() to decide as it would have.
  virtual uint64_t DecidingMorsel(Group group) const { return group.morsel(); }
};

// An accumulator that can take a record out again, so that a frame needs nothing more.
class Reversible : public Accumulator {
 public:
  virtual void Remove(Group group, const Value* inputs, Output& out) const = 0;

  std::unique_ptr<Frame> NewFrame(uint64_t length, Evaluator& evaluator) const final;
};

inline Value CountAsValue(uint64_t count) { return Value::Binary(static_cast<int64_t>(count)); }
// Nothing unless `value` is a number of records.
std::optional<uint64_t> ToCount(Value value);

// The call's setting, or a failure.
Value SettingOf(const TotalCall& call, Evaluator& evaluator);
// How far a `previous` or `next` reaches, whose setting is known to be good.
uint64_t DistanceOf(const TotalCall& call, Evaluator& evaluator);

// Gives an accumulator its loop, in which Add() is inlined.
template <typename Class>
struct WithLoop final : Class {
  using Class::Class;

  void AddAll(const Accumulator::Batch& batch, Output& out) const override {
    const Column first = batch.inputs.front();
    const Column last = batch.inputs.back();
    for (const Row row : batch.rows) {
      if (Class::Ignores(batch.groups[row], batch.ranks[row])) continue;
      const std::array<Value, 2> inputs = {first[row], last[row]};
      out.observations().set_position(batch.first_position + row);
      Class::Add(batch.groups[row], inputs.data(), out);
    }
  }
};

// For Total::make. A total has at most two inputs.
template <typename Class>
std::unique_ptr<const RunningTotal> Make(const Share& share) {
  constexpr bool kNeedsLoop = requires {
    requires std::is_same_v<decltype(&Class::AddAll), decltype(&Accumulator::AddAll)>;
  };
  return std::make_unique<std::conditional_t<kNeedsLoop, WithLoop<Class>, Class>>(share);
}

// The entries of each family, which is in the file of its name, and of all.
std::vector<Total> CountTotals();
std::vector<Total> DistinctCountTotals();
std::vector<Total> SumTotals();
std::vector<Total> DeviationTotals();
std::vector<Total> PercentileTotals();
std::vector<Total> ExtremeTotals();
std::vector<Total> EndmostTotals();
std::vector<Total> CollectionTotals();
std::vector<Total> PreviousTotals();
std::vector<Total> RankTotals();
std::span<const Total> AllTotals();

}  // namespace sluice
