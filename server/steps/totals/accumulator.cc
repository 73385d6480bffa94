#include "steps/totals/accumulator.h"

#include <algorithm>
#include <iterator>
#include <string>

namespace sluice {
namespace {

// The total itself lies in the group, and is saved with that.
class ReversibleFrame final : public Frame {
 public:
  ReversibleFrame(const Reversible& total, uint64_t length) : Frame(1, length), total_(total) {}

  bool Admits(Group group, const Value* inputs, Evaluator& evaluator) const override {
    return total_.Admits(group, inputs, evaluator);
  }

 private:
  bool Enter(const Row& row, Output& out) override {
    total_.Add(row.group, row.inputs, out);
    return true;
  }
  void Reenter(const Row& /*row*/, Output& /*out*/) override {}
  void Leave(const Row& row, Output& out) override { total_.Remove(row.group, row.inputs, out); }
  Value Result(Group group, Evaluator& evaluator) override {
    return total_.Result(group, evaluator);
  }

  const Reversible& total_;
};

}  // namespace

std::span<const Total> AllTotals() {
  static const auto* const kAll = [] {
    auto* all = new std::vector<Total>;
    for (const auto family :
         {CountTotals, DistinctCountTotals, SumTotals, DeviationTotals, PercentileTotals,
          ExtremeTotals, EndmostTotals, CollectionTotals, PreviousTotals, RankTotals})
      std::ranges::copy(family(), std::back_inserter(*all));
    return all;
  }();
  return *kAll;
}

void Accumulator::Save(Group group, StateWriter& state) const {
  const Arena::Scope scope(state.evaluator().arena());
  ValueList partial;
  WritePartial(group, Locator(), state.evaluator(), partial);
  for (const Value value : partial) state.WriteValue(value);
}

void Accumulator::Restore(Group group, StateReader& state, Output& out) const {
  const Arena::Scope scope(out.arena());
  ValueList partial(partial_size());
  for (Value& value : partial) value = state.ReadValue();
  if (state.Require(IsPartial(partial.data()), "a total that can't be"))
    AddPartial(group, partial.data(), out);
}

std::unique_ptr<Frame> Reversible::NewFrame(uint64_t length, Evaluator& /*evaluator*/) const {
  return length == Frame::kEndless ? nullptr : std::make_unique<ReversibleFrame>(*this, length);
}

std::optional<uint64_t> ToCount(Value value) {
  const int64_t count = value.is_number() ? ToInteger(value.text()).value_or(-1) : -1;
  return count < 0 ? std::nullopt : std::optional<uint64_t>(count);
}

Value SettingOf(const TotalCall& call, Evaluator& evaluator) {
  // The compiler has checked a constant.
  if (const Value fixed = call.setting->folded(); !fixed.is_missing()) return fixed;
  const Value value = call.setting->Eval({}, evaluator);
  if (value.failed()) return value;
  std::string fault = call.FaultInSetting(value);
  return fault.empty() ? value : evaluator.Fail(std::move(fault));
}

}  // namespace sluice
