#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "steps/step_builder.h"
#include "steps/support/accumulators.h"
#include "steps/support/group_keys.h"

namespace sluice {

// The `totals` of `aggregate` and `tally`. Immutable.
class Totals {
 public:
  // What null and missing do to `sum` and `avg`.
  enum class Gaps : uint8_t { kFail, kSkip, kWarn };

  // The results will already have `keys`.
  Totals(const NamedExpressions& totals, std::vector<Path> keys, Gaps gaps, StepBuilder& builder);

  // Whether a group keeps something for each of its records.
  bool has_members() const { return shape_.has_members; }
  const std::vector<std::unique_ptr<const Accumulator>>& accumulators() const {
    return accumulators_;
  }

 private:
  friend class TotalsStep;

  bool IsLeftOut(const TotalCall& call, Value value, Record input, Output& out) const;

  std::vector<TotalCall> calls_;
  // One for each call.
  std::vector<std::unique_ptr<const Accumulator>> accumulators_;
  GroupShape shape_;
  std::vector<std::pair<Path, ExprPtr>> fields_;
  Gaps gaps_;
};

// What the steps that keep totals have in common: all but emitting them.
class TotalsStep : public KeyedStep {
 public:
  GroupShape shape() const final { return totals_.shape_; }
  bool Read(Record record, std::span<const Value> key, Output& out,
            ValueList& inputs) const override;
  void Add(Group group, Record record, std::span<const Value> inputs, Output& out) const override;
  void Merge(Group into, Group other) const final;

 protected:
  TotalsStep(const Totals& totals, const StepContext& context)
      : totals_(totals), resources_(context.resources) {}

  // `object` with the group's totals written into it, or a failure.
  Value WithTotals(Value object, Group group, Members members, Evaluator& evaluator) const;

 private:
  const Totals& totals_;
  const Resources resources_;
};

}  // namespace sluice
