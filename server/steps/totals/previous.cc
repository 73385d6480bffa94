// `previous` and `next`. They see all of a key's records, whatever the totals cover.

#include "steps/totals/accumulator.h"

namespace sluice {
namespace {

// It reaches from the wanted record to the one at hand.
class PreviousFrame final : public Frame {
 public:
  explicit PreviousFrame(uint64_t distance) : Frame(1, distance + 1) {}

 private:
  Value Result(Group /*group*/, Evaluator& evaluator) override {
    return is_full() ? Read(front(), evaluator)[0].OrNull() : Value::Null();
  }
};

// The cell has the last input, which is enough for the usual distance of one.
class Previous final : public RunningTotal {
 public:
  explicit Previous(const Share& share) : call_(share.call), cell_(share.TakeCell()) {}

  std::unique_ptr<Frame> NewFrame(uint64_t /*length*/, Evaluator& evaluator) const override {
    const uint64_t distance = DistanceOf(call_, evaluator);
    return distance == 1 ? nullptr : std::make_unique<PreviousFrame>(distance);
  }

  Value Advance(Group group, const Value* inputs, Output& out) const override {
    const absl::string_view before = out.arena().Copy(group.cell(cell_));
    const Evaluator::Scratch packed(out.evaluator());
    Pack(inputs->OrNull(), *packed);
    group.SetCell(cell_, packed->view());
    return before.empty() ? Value::Null() : out.evaluator().Unpack(before);
  }

  void Save(Group group, StateWriter& state) const override {
    group.cell(cell_).empty() ? state.WriteValue(Value::Null())
                              : state.WritePacked(group.cell(cell_));
  }
  void Restore(Group group, StateReader& state, Output& out) const override {
    const Value last = state.ReadValue();
    Advance(group, &last, out);
  }

 private:
  const TotalCall& call_;
  const size_t cell_;
};

}  // namespace

uint64_t DistanceOf(const TotalCall& call, Evaluator& evaluator) {
  return call.setting == nullptr ? 1 : ToCount(SettingOf(call, evaluator)).value_or(1);
}

std::vector<Total> PreviousTotals() {
  using enum Total::Takes;
  // `next` is `previous`, for records that come from the last to the first.
  return {
      {.form = "previous(x, n?)",
       .make = Make<Previous>,
       .takes = kAnything,
       .gives = Gives::kElement,
       .setting = Total::Setting::kDistance,
       .covers = Total::Covers::kEarlier},
      {.form = "next(x, n?)",
       .make = Make<Previous>,
       .takes = kAnything,
       .gives = Gives::kElement,
       .setting = Total::Setting::kDistance,
       .covers = Total::Covers::kLater},
  };
}

}  // namespace sluice
