// `first` and `last`.

#include "steps/totals/accumulator.h"

namespace sluice {
namespace {

class FirstFrame final : public Frame {
 public:
  explicit FirstFrame(uint64_t length) : Frame(1, length) {}

 private:
  Value Result(Group /*group*/, Evaluator& evaluator) override {
    return Read(front(), evaluator)[0].OrNull();
  }
};

// The cell has the value, and the state its morsel.
template <bool IsLast>
class Endmost final : public Accumulator {
 public:
  explicit Endmost(const Share& share)
      : offset_(share.TakeState<uint64_t>()), cell_(share.TakeCell()) {}

  void Add(Group group, const Value* inputs, Output& out) const override {
    if (!IsLast && group.size() > 1) return;
    const Evaluator::Scratch packed(out.evaluator());
    Pack(inputs->OrNull(), *packed);
    group.SetCell(cell_, packed->view());
    MorselOf(group) = out.morsel();
  }

  void Merge(Group into, Group other) const override {
    if (!IsLast || MorselOf(other) < MorselOf(into)) return;
    into.TakeCell(cell_, other);
    MorselOf(into) = MorselOf(other);
  }

  Value Result(Group group, Evaluator& evaluator) const override {
    return group.size() == 0 ? Value::Null() : evaluator.Unpack(group.cell(cell_));
  }

  std::unique_ptr<Frame> NewFrame(uint64_t length, Evaluator& /*evaluator*/) const override {
    return IsLast || length == Frame::kEndless ? nullptr : std::make_unique<FirstFrame>(length);
  }

  size_t partial_size() const override { return 1; }
  void WritePartial(Group group, const Locator& /*locator*/, Evaluator& evaluator,
                    ValueList& partial) const override {
    partial.push_back(Result(group, evaluator));
  }
  void AddPartial(Group group, const Value* partial, Output& out) const override {
    Add(group, partial, out);
  }

 private:
  uint64_t& MorselOf(Group group) const { return group.state<uint64_t>(offset_); }

  const size_t offset_;
  const size_t cell_;
};

}  // namespace

std::unique_ptr<const Accumulator> NewEndmost(const Share& share) {
  if (share.call.type == TotalCall::Type::kLast) return std::make_unique<Endmost<true>>(share);
  return std::make_unique<Endmost<false>>(share);
}

}  // namespace sluice
