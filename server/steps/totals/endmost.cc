// `first` and `last`.

#include <algorithm>
#include <optional>

#include "steps/totals/accumulator.h"

namespace sluice {
namespace {

class FirstFrame final : public Frame {
 public:
  FirstFrame(uint64_t length, bool skips_missing) : Frame(1, length), skips_(skips_missing) {}

 private:
  Value Result(Group /*group*/, Evaluator& evaluator) override {
    for (first_ = std::max(first_, front()); first_ != back();) {
      Place next = first_;
      const Value value = ReadOn(next, evaluator)[0].OrNull();
      if (!skips_ || !value.is_null()) return value;
      first_ = next;
    }
    return Value::Null();
  }

  const bool skips_;
  // All rows before this one have left, or are skipped.
  Place first_ = 0;
};

// Only a `last` that skips needs a frame.
class LastFrame final : public Frame {
 public:
  explicit LastFrame(uint64_t length) : Frame(1, length) {}

  void Restore(Group group, const TotalCall& call, StateReader& state, Output& out) override {
    if (state.version() > 1) return Frame::Restore(group, call, state, out);
    // Version 1 kept only the last input.
    const Value last = state.ReadValue();
    Advance(group, &last, out);
  }

 private:
  bool Enter(const Row& row, Output& /*out*/) override {
    if (!row.inputs->is_nullish()) last_ = row.place;
    return true;
  }

  Value Result(Group /*group*/, Evaluator& evaluator) override {
    return last_ && *last_ >= front() ? Read(*last_, evaluator)[0] : Value::Null();
  }

  std::optional<Place> last_;
};

// The cell has the value, unless there is none yet, and the state its morsel.
template <bool IsLast>
class Endmost : public Accumulator {
 public:
  explicit Endmost(const Share& share)
      : skips_(share.call.skips_missing),
        offset_(share.TakeState<uint64_t>()),
        cell_(share.TakeCell()) {}

  void Add(Group group, const Value* inputs, Output& out) const override {
    if ((!IsLast && HasValue(group)) || (skips_ && inputs->is_nullish())) return;
    const Evaluator::Scratch packed(out.evaluator());
    Pack(inputs->OrNull(), *packed);
    group.SetCell(cell_, packed->view());
    MorselOf(group) = out.morsel();
  }

  void Merge(Group into, Group other) const override {
    const bool is_later = MorselOf(other) >= MorselOf(into);
    if (!HasValue(other) || (HasValue(into) && is_later != IsLast)) return;
    into.TakeCell(cell_, other);
    MorselOf(into) = MorselOf(other);
  }

  Value Result(Group group, Evaluator& evaluator) const override {
    return HasValue(group) ? evaluator.Unpack(group.cell(cell_)) : Value::Null();
  }

  std::unique_ptr<Frame> NewFrame(uint64_t length, Evaluator& /*evaluator*/) const override {
    if (length == Frame::kEndless) return nullptr;
    if (!IsLast) return std::make_unique<FirstFrame>(length, skips_);
    return skips_ ? std::make_unique<LastFrame>(length) : nullptr;
  }

  size_t partial_size() const override { return 1; }
  void WritePartial(Group group, const Locator& /*locator*/, Evaluator& evaluator,
                    ValueList& partial) const override {
    partial.push_back(Result(group, evaluator));
  }
  void AddPartial(Group group, const Value* partial, Output& out) const override {
    Add(group, partial, out);
  }

  uint64_t DecidingMorsel(Group group) const override { return MorselOf(group); }

 private:
  bool HasValue(Group group) const { return !group.cell(cell_).empty(); }
  uint64_t& MorselOf(Group group) const { return group.state<uint64_t>(offset_); }

  const bool skips_;
  const size_t offset_;
  const size_t cell_;
};

}  // namespace

std::vector<Total> EndmostTotals() {
  using enum Total::Takes;
  return {
      {"first(x)", Make<Endmost<false>>, kAnything, Gives::kElement},
      {"last(x)", Make<Endmost<true>>, kAnything, Gives::kElement},
  };
}

}  // namespace sluice
