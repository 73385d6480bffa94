// `sum` and `avg`.

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "steps/totals/group_sum.h"

namespace sluice {
namespace {

template <bool IsMean>
class AddUp : public Reversible {
 public:
  explicit AddUp(const Share& share)
      : call_(share.call), sum_(share), count_offset_(IsMean ? share.TakeState<uint64_t>() : 0) {}

  bool Admits(Group /*group*/, const Value* inputs, Evaluator& evaluator) const override {
    return inputs->is_nullish() || inputs->is_binary() ||
           !AsResult(Decimal::Of(*inputs), evaluator).failed();
  }

  [[gnu::always_inline]] void Add(Group group, const Value* inputs,
                                  Output& /*out*/) const override {
    if (inputs->is_nullish()) return;
    if constexpr (IsMean) ++CountOf(group);
    sum_.Add(group, *inputs);
  }

  void Remove(Group group, const Value* inputs, Output& out) const override {
    if (inputs->is_nullish()) return;
    if constexpr (IsMean) --CountOf(group);
    sum_.Add(group, NegateNumber(*inputs, out.arena()));
  }

  void Merge(Group into, Group other) const override {
    if constexpr (IsMean) CountOf(into) += CountOf(other);
    sum_.Merge(into, other);
  }

  Value Result(Group group, Evaluator& evaluator) const override {
    if constexpr (IsMean) {
      const auto count = static_cast<int64_t>(CountOf(group));
      return count == 0 ? Value::Null() : AsResult(sum_.Total(group) / Decimal(count), evaluator);
    }
    return AsResult(sum_.Total(group), evaluator);
  }

  // The sum, and for `avg` the count.
  size_t partial_size() const override { return IsMean ? 2 : 1; }

  void WritePartial(Group group, const Locator& /*locator*/, Evaluator& evaluator,
                    ValueList& partial) const override {
    partial.push_back(sum_.Exact(group, evaluator.arena()));
    if constexpr (IsMean) partial.push_back(CountAsValue(CountOf(group)));
  }

  bool IsPartial(const Value* partial) const override {
    return GroupSum::IsExact(partial[0]) && (!IsMean || ToCount(partial[1]));
  }

  void AddPartial(Group group, const Value* partial, Output& /*out*/) const override {
    if constexpr (IsMean) CountOf(group) += ToCount(partial[1]).value_or(0);
    sum_.AddExact(group, partial[0]);
  }

 private:
  uint64_t& CountOf(Group group) const { return group.state<uint64_t>(count_offset_); }

  Value AsResult(Decimal number, Evaluator& evaluator) const {
    return number.ok() ? number.ToOperand(evaluator.arena())
                       : evaluator.Fail(absl::StrCat(Code(call_.code), " ", number.fault()));
  }

  const TotalCall& call_;
  const GroupSum sum_;
  const size_t count_offset_;
};

}  // namespace

std::vector<Total> SumTotals() {
  using enum Total::Takes;
  return {
      {"sum(x)", Make<AddUp<false>>, kNumbers, Gives::kNumber, /*is_never_null=*/true},
      {"avg(x)", Make<AddUp<true>>, kNumbers, Gives::kNumber},
  };
}

}  // namespace sluice
