// `count`, and `any` and `all`, which count the records that decide them.

#include <algorithm>

#include "steps/totals/accumulator.h"

namespace sluice {
namespace {

class CountRecords final : public Accumulator {
 public:
  void Add(Group /*group*/, const Value* /*inputs*/, Output& /*out*/) const override {}
  void Merge(Group /*into*/, Group /*other*/) const override {}
  Value Result(Group group, Evaluator& /*evaluator*/) const override {
    return CountAsValue(group.size());
  }

  std::unique_ptr<Frame> NewFrame(uint64_t length, Evaluator& /*evaluator*/) const override {
    return length == Frame::kEndless ? nullptr : std::make_unique<Moving>(length);
  }

 private:
  // Its rows are empty, and the group has counted them.
  class Moving final : public Frame {
   public:
    explicit Moving(uint64_t length) : Frame(0, kEndless), most_(length) {}

   private:
    Value Result(Group group, Evaluator& /*evaluator*/) override {
      return CountAsValue(std::min(group.size(), most_));
    }

    const uint64_t most_;
  };
};

// Counts the inputs that are not null.
class CountValues : public Reversible {
 public:
  explicit CountValues(const Share& share)
      : takes_(share.call.total->takes), offset_(share.TakeState<uint64_t>()) {}

  void Add(Group group, const Value* inputs, Output& /*out*/) const override {
    CountOf(group) += inputs->is_nullish() ? 0 : 1;
  }
  void Remove(Group group, const Value* inputs, Output& /*out*/) const override {
    CountOf(group) -= inputs->is_nullish() ? 0 : 1;
  }
  void Merge(Group into, Group other) const override { CountOf(into) += CountOf(other); }

  Value Result(Group group, Evaluator& /*evaluator*/) const override {
    if (takes_ == Total::Takes::kTruth) return Value::Bool(CountOf(group) > 0);
    if (takes_ == Total::Takes::kUntruth) return Value::Bool(CountOf(group) == 0);
    return CountAsValue(CountOf(group));
  }

  size_t partial_size() const override { return 1; }
  void WritePartial(Group group, const Locator& /*locator*/, Evaluator& /*evaluator*/,
                    ValueList& partial) const override {
    partial.push_back(CountAsValue(CountOf(group)));
  }
  bool IsPartial(const Value* partial) const override { return ToCount(*partial).has_value(); }
  void AddPartial(Group group, const Value* partial, Output& /*out*/) const override {
    CountOf(group) += ToCount(*partial).value_or(0);
  }

 private:
  uint64_t& CountOf(Group group) const { return group.state<uint64_t>(offset_); }

  const Total::Takes takes_;
  const size_t offset_;
};

std::unique_ptr<const RunningTotal> MakeCount(const Share& share) {
  if (share.call.inputs.empty()) return std::make_unique<CountRecords>();
  return Make<CountValues>(share);
}

}  // namespace

std::vector<Total> CountTotals() {
  using enum Total::Takes;
  return {
      {.form = "count(x?)",
       .make = MakeCount,
       .takes = kPresence,
       .gives = Gives::kNumber,
       .is_never_null = true,
       .misuse = "over a group, `count` is written `count(x)`; calls inside that run over arrays",
       .has_likeness = true},
      {"any(condition)", MakeCount, kTruth, Gives::kBoolean, /*is_never_null=*/true},
      {"all(condition)", MakeCount, kUntruth, Gives::kBoolean, /*is_never_null=*/true},
  };
}

}  // namespace sluice
