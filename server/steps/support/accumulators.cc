#include "steps/support/accumulators.h"

#include <bit>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "record/key.h"
#include "record/sum.h"
#include "record/text_joiner.h"
#include "store/distinct_counter.h"

namespace sluice {
namespace {

using Type = TotalCall::Type;

Value Count(uint64_t count) { return Value::Binary(static_cast<int64_t>(count)); }

// An accumulator with a `State`, and perhaps a cell.
template <typename State, size_t Cells = 0>
class Stateful : public Accumulator {
 public:
  Stateful(const TotalCall& call, size_t number, GroupShape& shape)
      : call_(call), number_(number), offset_(shape.state_bytes), cell_(shape.cells) {
    shape.state_bytes += (sizeof(State) + 7) / 8 * 8;
    shape.cells += Cells;
  }

 protected:
  State& StateOf(Group group) const { return group.state<State>(offset_); }

  void Keep(Group group, Value value, Evaluator& evaluator) const {
    const Evaluator::Scratch packed(evaluator);
    Pack(value, *packed);
    group.SetCell(cell_, packed->view());
  }

  const TotalCall& call_;
  const size_t number_;
  const size_t offset_;
  const size_t cell_;
};

class CountRecords final : public Accumulator {
 public:
  void Add(Group /*group*/, Value /*input*/, Output& /*out*/) const override {}
  void Merge(Group /*into*/, Group /*other*/) const override {}
  Value Result(Group group, Evaluator& /*evaluator*/) const override { return Count(group.size()); }
};

class CountValues final : public Stateful<uint64_t> {
 public:
  using Stateful::Stateful;

  void Add(Group group, Value input, Output& /*out*/) const override {
    StateOf(group) += input.is_nullish() ? 0 : 1;
  }
  void Merge(Group into, Group other) const override { StateOf(into) += StateOf(other); }
  Value Result(Group group, Evaluator& /*evaluator*/) const override {
    return Count(StateOf(group));
  }

  size_t partial_size() const override { return 1; }
  void WritePartial(Group group, Evaluator& evaluator, ValueList& partial) const override {
    partial.push_back(Result(group, evaluator));
  }
  bool IsPartial(const Value* partial) const override { return ToCount(*partial).has_value(); }
  void AddPartial(Group group, const Value* partial, Output& /*out*/) const override {
    StateOf(group) += ToCount(*partial).value_or(0);
  }
};

struct SumAndCount {
  Sum sum;
  uint64_t count;
};

// `sum` keeps a Sum, and `avg` a SumAndCount. The cell is the sum's rest.
template <typename State>
class AddUp final : public Stateful<State, 1> {
 public:
  using Stateful<State, 1>::Stateful;

  void Add(Group group, Value input, Output& /*out*/) const override {
    if (input.is_nullish()) return;
    if constexpr (kIsMean) ++this->StateOf(group).count;
    if (!SumOf(group).TryAdd(input)) [[unlikely]]
      SetRest(group, Sum::AddToRest(RestOf(group), input));
  }

  void Merge(Group into, Group other) const override {
    if constexpr (kIsMean) this->StateOf(into).count += this->StateOf(other).count;
    if (!SumOf(into).TryAdd(SumOf(other)))
      SetRest(into, Sum::AddToRest(RestOf(into), SumOf(other)));
    if (!RestOf(other).empty()) SetRest(into, Sum::AddRests(RestOf(into), RestOf(other)));
  }

  Value Result(Group group, Evaluator& evaluator) const override {
    Decimal result = SumOf(group).Total(RestOf(group));
    if constexpr (kIsMean) {
      const auto count = static_cast<int64_t>(this->StateOf(group).count);
      if (count == 0) return Value::Null();
      result = result / Decimal(count);
    }
    return result.ok() ? result.ToOperand(evaluator.arena())
                       : evaluator.Fail(absl::StrCat(Code(this->call_.code), " ", result.fault()));
  }

  // The sum, and for `avg` the count.
  size_t partial_size() const override { return kIsMean ? 2 : 1; }

  void WritePartial(Group group, Evaluator& evaluator, ValueList& partial) const override {
    partial.push_back(
        Value::Number(evaluator.arena().Copy(SumOf(group).ExactTotal(RestOf(group)))));
    if constexpr (kIsMean) partial.push_back(Count(this->StateOf(group).count));
  }

  bool IsPartial(const Value* partial) const override {
    return partial[0].is_number() && Sum::IsExactTotal(partial[0].text()) &&
           (!kIsMean || ToCount(partial[1]));
  }

  void AddPartial(Group group, const Value* partial, Output& /*out*/) const override {
    if constexpr (kIsMean) this->StateOf(group).count += ToCount(partial[1]).value_or(0);
    if (!SumOf(group).TryAdd(partial[0]))
      SetRest(group, Sum::AddRests(RestOf(group), partial[0].text()));
  }

 private:
  static constexpr bool kIsMean = std::is_same_v<State, SumAndCount>;

  Sum& SumOf(Group group) const { return group.state<Sum>(this->offset_); }
  absl::string_view RestOf(Group group) const { return group.cell(this->cell_); }
  void SetRest(Group group, const std::string& rest) const { group.SetCell(this->cell_, rest); }
};

// The state is the morsel of the value in the cell.
template <bool IsLast>
class Endmost final : public Stateful<uint64_t, 1> {
 public:
  using Stateful::Stateful;

  void Add(Group group, Value input, Output& out) const override {
    if (!IsLast && group.size() > 1) return;
    Keep(group, input.OrNull(), out.evaluator());
    StateOf(group) = out.morsel();
  }

  void Merge(Group into, Group other) const override {
    if (!IsLast || StateOf(other) < StateOf(into)) return;
    into.TakeCell(cell_, other);
    StateOf(into) = StateOf(other);
  }

  Value Result(Group group, Evaluator& evaluator) const override {
    return group.size() == 0 ? Value::Null() : evaluator.Unpack(group.cell(cell_));
  }

  size_t partial_size() const override { return 1; }
  void WritePartial(Group group, Evaluator& evaluator, ValueList& partial) const override {
    partial.push_back(Result(group, evaluator));
  }
  void AddPartial(Group group, const Value* partial, Output& out) const override {
    Add(group, *partial, out);
  }
};

struct ExtremeState {
  uint64_t best_morsel;
  uint64_t first_morsel;
  // The best value, if that is a number and fits. Most inputs need only be compared with this.
  int64_t coefficient;
  int32_t exponent;
  bool is_binary;
  Kind first_kind;
  uint8_t kinds;  // A bit for each.
};

// The cell has the best value's key as a part, and then the value. Of equal ones it is the first.
template <int Sign>
class Extreme final : public Stateful<ExtremeState, 1> {
 public:
  using Stateful::Stateful;

  void Add(Group group, Value input, Output& out) const override {
    if (input.is_nullish()) return;
    const ExtremeState& state = StateOf(group);
    if (state.is_binary && input.is_number() &&
        CompareNumbers(input, Value::Binary(state.coefficient, state.exponent)) * Sign <= 0)
        [[likely]] {
      return;
    }
    if (input.is_text()) out.observations().SeeOrdered(call_.probe, input.text());
    Consider(group, input, input.kind(), BitOf(input.kind()), out);
  }

  void Merge(Group into, Group other) const override {
    ExtremeState& state = StateOf(into);
    const ExtremeState& more = StateOf(other);
    if (more.kinds == 0) return;
    const int order = state.kinds == 0 ? 1 : KeyIn(other).compare(KeyIn(into)) * Sign;
    if (order > 0 || (order == 0 && more.best_morsel < state.best_morsel)) {
      into.TakeCell(cell_, other);
      state.best_morsel = more.best_morsel;
      state.is_binary = false;
    }
    if (state.kinds == 0 || more.first_morsel < state.first_morsel) {
      state.first_morsel = more.first_morsel;
      state.first_kind = more.first_kind;
    }
    state.kinds |= more.kinds;
  }

  Value Result(Group group, Evaluator& evaluator) const override {
    const ExtremeState& state = StateOf(group);
    if (state.kinds == 0) return Value::Null();
    if (const unsigned others = state.kinds & ~BitOf(state.first_kind); others != 0) {
      return evaluator.Fail(
          absl::StrCat(Code(call_.code), " compares unlike types: ", KindPhrase(state.first_kind),
                       " and ", KindPhrase(static_cast<Kind>(std::countr_zero(others)))));
    }
    return BestIn(group, evaluator);
  }

  // The best value or null, the kind of the first, and the kinds of all.
  size_t partial_size() const override { return 3; }

  void WritePartial(Group group, Evaluator& evaluator, ValueList& partial) const override {
    const ExtremeState& state = StateOf(group);
    partial.insert(partial.end(),
                   {state.kinds == 0 ? Value::Null() : BestIn(group, evaluator),
                    Count(static_cast<uint8_t>(state.first_kind)), Count(state.kinds)});
  }

  bool IsPartial(const Value* partial) const override {
    if (partial[0].is_null()) return true;
    const uint64_t first_kind = ToCount(partial[1]).value_or(0);
    const uint64_t kinds = ToCount(partial[2]).value_or(0);
    return kinds < BitOf(Kind::kError) && kinds % BitOf(Kind::kBool) == 0 &&
           (kinds & BitOf(partial[0].kind())) != 0 &&
           first_kind < static_cast<uint8_t>(Kind::kError) && (kinds >> first_kind & 1) != 0;
  }

  void AddPartial(Group group, const Value* partial, Output& out) const override {
    if (partial[0].is_null()) return;
    Consider(group, partial[0], static_cast<Kind>(ToCount(partial[1]).value_or(0)),
             ToCount(partial[2]).value_or(0), out);
  }

 private:
  static unsigned BitOf(Kind kind) { return 1U << static_cast<unsigned>(kind); }

  // `input` is the best of some later values, which have these kinds.
  [[gnu::noinline]] void Consider(Group group, Value input, Kind first_kind, unsigned kinds,
                                  Output& out) const {
    ExtremeState& state = StateOf(group);
    const bool is_first = state.kinds == 0;
    if (is_first) state = {.first_morsel = out.morsel(), .first_kind = first_kind};
    state.kinds |= kinds;
    const Evaluator::Scratch key(out.evaluator());
    AppendKey(input, *key);
    if (!is_first && key->view().compare(KeyIn(group)) * Sign <= 0) return;
    const Evaluator::Scratch cell(out.evaluator());
    cell->AppendPart(key->view());
    Pack(input, *cell);
    group.SetCell(cell_, cell->view());
    state.best_morsel = out.morsel();
    const Value binary = input.is_number() ? ToBinary(input) : Value();
    state.is_binary = binary.is_binary();
    state.coefficient = binary.coefficient();
    state.exponent = binary.exponent();
  }

  Value BestIn(Group group, Evaluator& evaluator) const {
    const char* packed = KeyIn(group).end();
    return evaluator.Unpack(packed);
  }

  absl::string_view KeyIn(Group group) const {
    const char* cell = group.cell(cell_).data();
    return ReadPart(cell);
  }
};

struct DistinctState {
  uint64_t count;
  // Two groups may have had one value, so the members must be counted again.
  bool is_merged;
};

// Each distinct value's key is a member.
class CountDistinct final : public Stateful<DistinctState> {
 public:
  CountDistinct(const TotalCall& call, size_t number, GroupShape& shape)
      : Stateful(call, number, shape) {
    shape.has_members = true;
  }

  void Add(Group group, Value input, Output& out) const override {
    if (input.is_nullish()) return;
    const Evaluator::Scratch member(out.evaluator());
    member->AppendVarint(number_);
    AppendKey(input, *member);
    StateOf(group).count += group.AddDistinctMember(member->view(), out.morsel()) ? 1 : 0;
  }

  void Merge(Group into, Group /*other*/) const override { StateOf(into).is_merged = true; }

  std::unique_ptr<Reader> NewReader(Group group, const Resources& resources,
                                    Evaluator& evaluator) const override {
    return StateOf(group).is_merged ? std::make_unique<Recount>(resources, evaluator) : nullptr;
  }

  Value Result(Group group, Evaluator& /*evaluator*/) const override {
    return Count(StateOf(group).count);
  }

 private:
  class Recount final : public Reader {
   public:
    Recount(const Resources& resources, Evaluator& evaluator)
        : counter_(resources), evaluator_(evaluator) {}

    absl::Status Add(absl::string_view member) override { return counter_.Add(member); }
    Value Result() override {
      const absl::StatusOr<uint64_t> count = counter_.Count();
      return count.ok() ? Count(*count) : evaluator_.Abort(count.status());
    }

   private:
    DistinctCounter counter_;
    Evaluator& evaluator_;
  };
};

// `list` and `join`. Each value is a member, and the state is the least size of the result. Once
// that is past the limit, nothing more is kept.
class Collect final : public Stateful<uint64_t> {
 public:
  Collect(const TotalCall& call, size_t number, GroupShape& shape) : Stateful(call, number, shape) {
    shape.has_members = true;
  }

  void Add(Group group, Value input, Output& out) const override {
    const bool is_list = call_.type == Type::kList;
    if (input.is_nullish() && !is_list) return;
    input = Spelled(input, out.arena()).OrNull();
    StateOf(group) += is_list ? input.json_size() + 1
                              : (input.is_container() ? input.json_size() : input.text().size());
    if (StateOf(group) > out.evaluator().limits().max_record) return;
    const Evaluator::Scratch member(out.evaluator());
    member->AppendVarint(number_);
    Pack(input, *member);
    group.AddMember(member->view(), out.morsel());
  }

  void Merge(Group into, Group other) const override { StateOf(into) += StateOf(other); }

  std::unique_ptr<Reader> NewReader(Group group, const Resources& /*resources*/,
                                    Evaluator& evaluator) const override {
    return StateOf(group) > evaluator.limits().max_record
               ? nullptr
               : std::make_unique<Collector>(call_, evaluator);
  }

  Value Result(Group group, Evaluator& evaluator) const override {
    evaluator.Fits(StateOf(group), call_.code);
    return Value::Error();
  }

 private:
  class Collector final : public Reader {
   public:
    Collector(const TotalCall& call, Evaluator& evaluator) : call_(call), evaluator_(evaluator) {}

    absl::Status Add(absl::string_view member) override {
      values_.push_back(evaluator_.Unpack(evaluator_.arena().Copy(member)));
      return absl::OkStatus();
    }

    Value Result() override {
      if (call_.type == Type::kList)
        return evaluator_.Checked(Value::Array(values_, evaluator_.arena()), call_.code);
      const Value separator = call_.separator->Eval({}, evaluator_);
      if (!separator.is_text())
        return evaluator_.Fail(
            absl::StrCat("a separator must be text, but ", call_.separator->Is(separator)));
      const Evaluator::Scratch text(evaluator_);
      TextJoiner joiner(*text);
      for (const Value value : values_) {
        joiner.Add(value, separator.text());
        if (!evaluator_.Fits(text->size(), call_.code)) return Value::Error();
      }
      return Value::CopyText(text->view(), evaluator_.arena());
    }

   private:
    const TotalCall& call_;
    Evaluator& evaluator_;
    ValueList values_;
  };
};

}  // namespace

std::optional<uint64_t> ToCount(Value value) {
  const int64_t count = value.is_number() ? ToInteger(value.text()).value_or(-1) : -1;
  return count < 0 ? std::nullopt : std::optional<uint64_t>(count);
}

std::unique_ptr<const Accumulator> Accumulator::For(const TotalCall& call, size_t number,
                                                    GroupShape& shape) {
  switch (call.type) {
    case Type::kCount:
      if (call.input == nullptr) return std::make_unique<CountRecords>();
      return std::make_unique<CountValues>(call, number, shape);
    case Type::kCountDistinct:
      return std::make_unique<CountDistinct>(call, number, shape);
    case Type::kSum:
      return std::make_unique<AddUp<Sum>>(call, number, shape);
    case Type::kAvg:
      return std::make_unique<AddUp<SumAndCount>>(call, number, shape);
    case Type::kMin:
      return std::make_unique<Extreme<-1>>(call, number, shape);
    case Type::kMax:
      return std::make_unique<Extreme<1>>(call, number, shape);
    case Type::kFirst:
      return std::make_unique<Endmost<false>>(call, number, shape);
    case Type::kLast:
      return std::make_unique<Endmost<true>>(call, number, shape);
    case Type::kList:
    case Type::kJoin:
      break;
  }
  return std::make_unique<Collect>(call, number, shape);
}

}  // namespace sluice
