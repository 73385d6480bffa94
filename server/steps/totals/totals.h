#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "steps/step.h"
#include "steps/totals/accumulator.h"

namespace sluice {

// What null and missing do to the totals that take numbers.
enum class Gaps : uint8_t { kFail, kSkip, kWarn };

inline Gaps GapsIf(bool skips_missing) { return skips_missing ? Gaps::kSkip : Gaps::kFail; }

// The calls over a group that one step's expressions make. Immutable.
class Totals {
 public:
  // A call that has one result for a whole group.
  struct Part {
    std::unique_ptr<const Accumulator> accumulator;
    // Its place among the calls, and that of its first input among theirs.
    size_t number;
    size_t first_input;
    bool has_inputs;
  };

  Totals(std::vector<TotalCall> calls, Gaps gaps);

  std::span<const TotalCall> calls() const { return calls_; }
  std::span<const Part> parts() const { return parts_; }
  const GroupShape& shape() const { return shape_; }

  // Appends the inputs of each call in turn. False if the evaluator failed.
  bool Read(Record record, Output& out, ValueList& inputs) const;

  // Its kernel. It gives a column for each input, and for each call its `ranks`, as an accumulator
  // takes them.
  std::vector<Column> ReadAll(RowBatch& batch, std::vector<Column>& ranks) const;

 private:
  bool IsLeftOut(const TotalCall& call, Value value, Record record, Output& out) const;

  std::vector<TotalCall> calls_;
  std::vector<Part> parts_;
  GroupShape shape_;
  Gaps gaps_;
};

// What the steps that keep totals for whole groups have in common: all but emitting them.
class TotalsStep : public KeyedStep {
 public:
  GroupShape shape() const final { return totals_.shape(); }
  bool Read(Record record, std::span<const Value> /*key*/, Output& out,
            ValueList& inputs) const override {
    return totals_.Read(record, out, inputs);
  }
  void Add(Group group, Record record, std::span<const Value> inputs, Output& out) const override;
  bool has_kernel() const override { return true; }
  AddAll ReadAll(RowBatch& batch, std::span<const Column> key, Output& out) const override;
  void Merge(Group into, Group other) const final;
  const Totals* totals() const final { return &totals_; }

 protected:
  TotalsStep(const Totals& totals, const StepContext& context)
      : totals_(totals), resources_(context.resources), locator_(context.locator) {}

  const Locator& locator() const { return locator_; }

  // Puts the group's results into the evaluator's totals(), with null for the positional calls.
  // False if the evaluator failed.
  bool Compute(Group group, Members members, Evaluator& evaluator) const;

 private:
  void NameCulprit(int64_t own_position, Evaluator& evaluator) const;

  const Totals& totals_;
  const Resources resources_;
  const Locator locator_;
};

}  // namespace sluice
