// `rank`, which counts on its inputs being sorted. Nothing tells it how, so it starts with all the
// orders that a sort can give, and each new input rules out those that it contradicts.

#include <algorithm>
#include <array>
#include <ranges>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/wording.h"
#include "expr/enums.h"
#include "record/cell.h"
#include "record/key.h"
#include "steps/totals/accumulator.h"

namespace sluice {
namespace {

// The orders that are ruled out for one key of a sort. Each *reading* of the values has two bits,
// for ascending and descending. Two more are for nulls last and first.
class RuledOut {
 public:
  static constexpr size_t kMaxReadings = 7;

  bool HasReading(size_t reading) const { return (bits_ >> 2 * reading & 3) != 3; }
  bool HasOrder(size_t readings) const {
    const uint16_t all = (1 << 2 * readings) - 1;
    return (bits_ & all) != all && HasReading(kNulls);
  }

  // `order` is how the earlier value compares with the later one.
  void See(size_t reading, int order) { bits_ |= (order < 0 ? 2 : order > 0) << 2 * reading; }
  void SeeNull(bool is_earlier) { See(kNulls, is_earlier ? 1 : -1); }
  void Drop(size_t reading) { bits_ |= 3 << 2 * reading; }

  uint16_t& bits() { return bits_; }

 private:
  static constexpr size_t kNulls = kMaxReadings;

  uint16_t bits_;
};

// The cell has the key of the last input as a part, and then that input. A group from a state of
// version 1 has only the key, and its order stays unchecked.
class Rank final : public RunningTotal {
 public:
  explicit Rank(const Share& share)
      : call_(share.call), offset_(share.TakeState<State>()), cell_(share.TakeCell()) {
    for (const Collation* collation : std::views::reverse(call_.collations)) {
      if (readings() < RuledOut::kMaxReadings)
        orders_.push_back({.collation = collation, .numbers_enums = true});
    }
  }

  std::unique_ptr<Frame> NewFrame(uint64_t /*length*/, Evaluator& /*evaluator*/) const override {
    return nullptr;
  }

  Value Advance(Group group, const Value* inputs, Output& out) const override {
    Evaluator& evaluator = out.evaluator();
    auto& state = group.state<State>(offset_);
    const Evaluator::Scratch key(evaluator);
    AppendKey(*inputs, *key);
    const Last last = LastIn(group);
    if (SameBytes(key->view(), last.key)) return CountAsValue(state.rank);
    if (!last.packed.empty()) {
      const Value before = evaluator.Unpack(last.packed);
      if (!MayFollow(before, *inputs, state, evaluator)) return Refuse(before, *inputs, evaluator);
    }
    const bool is_checked = last.key.empty() || !last.packed.empty();
    Keep(key->view(), is_checked ? inputs->OrNull() : Value(), group, evaluator);
    state.rank = group.size();
    return CountAsValue(state.rank);
  }

  void Save(Group group, StateWriter& state) const override {
    auto& own = group.state<State>(offset_);
    const Last last = LastIn(group);
    state.WriteNumber(own.rank);
    state.WriteBytes(last.key);
    state.WriteFlag(!last.packed.empty());
    if (last.packed.empty()) return;
    state.WritePacked(last.packed);
    for (RuledOut& part : own.parts) state.WriteNumber(part.bits());
  }

  void Restore(Group group, StateReader& state, Output& out) const override {
    auto& own = group.state<State>(offset_);
    own.rank = state.ReadNumber();
    const absl::string_view key = state.ReadBytes();
    const bool has_input = state.version() > 1 && state.ReadFlag();
    Keep(key, has_input ? state.ReadValue() : Value(), group, out.evaluator());
    for (RuledOut& part : own.parts) part.bits() = has_input ? state.ReadNumber(UINT16_MAX) : 0;
  }

 private:
  struct State {
    uint64_t rank;
    // Each element of an array may have had a key of its own. Later ones than these go unchecked.
    std::array<RuledOut, 8> parts;
  };

  struct Last {
    absl::string_view key;
    absl::string_view packed;
  };

  // The first reading is that of text as the numbers that it spells, and `orders_` has the others.
  size_t readings() const { return 1 + orders_.size(); }

  Last LastIn(Group group) const {
    const absl::string_view cell = group.cell(cell_);
    if (cell.empty()) return {};
    const char* at = cell.data();
    const absl::string_view key = ReadPart(at);
    return {key, cell.substr(at - cell.data())};
  }

  void Keep(absl::string_view key, Value input, Group group, Evaluator& evaluator) const {
    const Evaluator::Scratch cell(evaluator);
    cell->AppendPart(key);
    if (!input.is_missing()) Pack(input, *cell);
    group.SetCell(cell_, cell->view());
  }

  bool MayFollow(Value before, Value now, State& state, Evaluator& evaluator) const {
    size_t part = 0;
    if (before.is_array() && now.is_array()) {
      const auto [earlier, later] = std::ranges::mismatch(before.items(), now.items(), Equal);
      if (earlier == before.items().end() || later == now.items().end()) return true;
      part = earlier - before.items().begin();
      before = *earlier;
      now = *later;
    }
    if (part >= state.parts.size()) return true;
    Narrow(before, now, state.parts[part], evaluator);
    return state.parts[part].HasOrder(readings());
  }

  void Narrow(Value before, Value now, RuledOut& ruled_out, Evaluator& evaluator) const {
    if (before.is_nullish() || now.is_nullish()) return ruled_out.SeeNull(before.is_nullish());
    before = Numbered(before, evaluator);
    now = Numbered(now, evaluator);
    if (before.is_number() && now.is_number()) {
      const int order = CompareNumbers(before, now);
      for (size_t reading = 0; reading < readings(); ++reading) ruled_out.See(reading, order);
      return;
    }
    if (ruled_out.HasReading(0)) {
      const Value earlier = SpelledNumber(before, evaluator.arena());
      const Value later = SpelledNumber(now, evaluator.arena());
      earlier.is_number() && later.is_number() ? ruled_out.See(0, CompareNumbers(earlier, later))
                                               : ruled_out.Drop(0);
    }
    for (size_t reading = 1; reading < readings(); ++reading) {
      if (!ruled_out.HasReading(reading)) continue;
      const Evaluator::Scratch earlier(evaluator);
      const Evaluator::Scratch later(evaluator);
      AppendKey(before, *earlier, orders_[reading - 1]);
      AppendKey(now, *later, orders_[reading - 1]);
      ruled_out.See(reading, earlier->view().compare(later->view()));
    }
  }

  Value Numbered(Value input, Evaluator& evaluator) const {
    const Value read = Orderable(input, call_.inputs[0]->code(), evaluator);
    return read.failed() ? input : Ordinal(read);
  }

  static Value SpelledNumber(Value value, Arena& arena) {
    if (!value.is_text()) return value;
    return NumberInCell(value.is_cell() ? value : value.AsCell(CellStyle::kPoint), arena);
  }

  // The ranks that are already out are wrong too, so this is no mere record error.
  Value Refuse(Value before, Value now, Evaluator& evaluator) const {
    const absl::string_view code = call_.inputs[0]->code();
    return evaluator.Abort(
        Failure({.kind = ProblemKind::kRecord,
                 .message = absl::StrCat(Code(call_.code), " needs sorted records, but ",
                                         Code(code), " turned round, from ",
                                         Excerpt(Spelled(before, evaluator.arena())), " to ",
                                         Excerpt(Spelled(now, evaluator.arena())), "; put ",
                                         Code(absl::StrCat("sort: ", code)), " before this step"),
                 .position = evaluator.observations().position()}));
  }

  const TotalCall& call_;
  const size_t offset_;
  const size_t cell_;
  std::vector<KeyOrder> orders_ = {{.numbers_enums = true},
                                   {.natural = true, .numbers_enums = true}};
};

}  // namespace

std::vector<Total> RankTotals() {
  using enum Total::Takes;
  return {
      {.form = "rank(x)",
       .make = Make<Rank>,
       .takes = kValues,
       .gives = Gives::kNumber,
       .is_never_null = true,
       .covers = Total::Covers::kEarlier,
       .misuse = "to rank by `x`, put `sort: x` before this step, and write `rank(x)`"},
  };
}

}  // namespace sluice
