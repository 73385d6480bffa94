// `min`, `max`, `min_by` and `max_by`. A call's last input is the *rank* that records are compared
// by, and its first is what it gives. Of records with equal ranks, the first wins.

#include <algorithm>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "expr/enums.h"
#include "record/key.h"
#include "steps/totals/accumulator.h"

namespace sluice {
namespace {

Value FailAsUnlike(const TotalCall& call, Kind earlier, Kind later, Evaluator& evaluator) {
  return evaluator.Fail(absl::StrCat(Code(call.code), " compares unlike types: ",
                                     KindPhrase(earlier), " and ", KindPhrase(later)));
}

// Knows the rows that no later one beats. They get worse from the oldest on, so that is the best.
template <int Sign>
class ExtremeFrame final : public Frame {
 public:
  ExtremeFrame(const TotalCall& call, uint64_t length)
      : Frame(call.inputs.size(), length), call_(call), rank_(call.inputs.size() - 1) {}

  bool Admits(Group /*group*/, const Value* inputs, Evaluator& evaluator) const override {
    const Value rank = inputs[rank_];
    if (rank.is_nullish() || Ordinal(rank).kind() == kind_ || is_empty()) return true;
    if (is_full() && unbeaten_.back().place == front()) return true;
    FailAsUnlike(call_, kind_, Ordinal(rank).kind(), evaluator);
    return false;
  }

  size_t bytes() const override {
    return Frame::bytes() + unbeaten_.capacity() * sizeof(Candidate);
  }

 private:
  struct Candidate {
    Place place;
    // Its rank if that is a binary number, so that most comparisons need not read the row.
    Value number;
  };

  bool Beats(Value rank, const Candidate& other, Evaluator& evaluator) const {
    if (rank.is_binary() && other.number.is_binary()) [[likely]]
      return CompareNumbers(rank, other.number) * Sign > 0;
    return Compare(rank, Read(other.place, evaluator)[rank_]) * Sign > 0;
  }

  bool is_empty() const { return oldest_ == unbeaten_.size(); }

  bool Enter(const Row& row, Output& out) override {
    Value rank = row.inputs[rank_];
    if (rank.is_nullish()) return true;
    if (rank.is_text()) out.observations().SeeOrdered(call_.probe, rank.text());
    rank = rank.is_number() ? ToBinary(rank) : Ordinal(rank);
    while (!is_empty() && Beats(rank, unbeaten_.back(), out.evaluator())) unbeaten_.pop_back();
    unbeaten_.push_back({row.place, rank.is_binary() ? rank : Value()});
    kind_ = rank.kind();
    return true;
  }

  void Leave(const Row& row, Output& /*out*/) override {
    if (is_empty() || unbeaten_[oldest_].place != row.place) return;
    constexpr size_t kWorthMoving = 8;
    ++oldest_;
    if (oldest_ < kWorthMoving || 2 * oldest_ < unbeaten_.size()) return;
    unbeaten_.erase(unbeaten_.begin(), unbeaten_.begin() + static_cast<ptrdiff_t>(oldest_));
    oldest_ = 0;
  }

  Value Result(Group /*group*/, Evaluator& evaluator) override {
    return is_empty() ? Value::Null() : Read(unbeaten_[oldest_].place, evaluator)[0].OrNull();
  }

  const TotalCall& call_;
  const size_t rank_;
  // Those before `oldest_` have left.
  Vector<Candidate> unbeaten_;
  size_t oldest_ = 0;
  Kind kind_ = Kind::kMissing;
};

// The first rank of some kind.
struct FirstOfKind {
  uint64_t morsel;
  int64_t position;
  Kind kind;
};

// A number of up to six places, as it was spelled before ToBinary().
Value Respelled(Value binary, Arena& arena) {
  const auto places = static_cast<size_t>(-binary.exponent());
  char* const text = arena.Allocate(kMaxBinarySpelling);
  const absl::string_view shortest = SpellBinary(binary, text);
  if (places == 0) return Value::Number(shortest);
  const size_t point = std::ranges::find(shortest, '.') - shortest.begin();
  for (size_t at = shortest.size(); at <= point + places; ++at) text[at] = at == point ? '.' : '0';
  return Value::Number({text, point + 1 + places});
}

// One cell has the best rank's key as a part, and then its record's inputs, unless the state tells
// those. The other is empty while all ranks are of one kind, and then has the FirstOfKind of the
// first that differs.
template <int Sign>
class Extreme : public Accumulator {
 public:
  explicit Extreme(const Share& share)
      : call_(share.call),
        width_(call_.inputs.size()),
        offset_(share.TakeState<State>()),
        best_cell_(share.TakeCell()),
        odd_cell_(share.TakeCell()) {}

  bool Admits(Group group, const Value* inputs, Evaluator& evaluator) const override {
    const Value rank = inputs[width_ - 1];
    const State& state = StateOf(group);
    if (rank.is_nullish() || state.is_empty() || Ordinal(rank).kind() == state.first_kind)
      return true;
    FailAsUnlike(call_, state.first_kind, Ordinal(rank).kind(), evaluator);
    return false;
  }

  [[gnu::always_inline]] bool Ignores(Group group, Value rank) const {
    const State& state = StateOf(group);
    return state.is_binary && rank.is_binary() && CompareNumbers(rank, state.number()) * Sign <= 0;
  }

  void Add(Group group, const Value* inputs, Output& out) const override {
    const Value rank = inputs[width_ - 1];
    if (rank.is_nullish()) return;
    const Value binary = rank.is_number() ? ToBinary(rank) : Value();
    if (Ignores(group, binary)) [[likely]]
      return;
    if (rank.is_text()) out.observations().SeeOrdered(call_.probe, rank.text());
    Consider(group, inputs, binary, out);
    NoteKind(group, {out.morsel(), out.observations().own_position(), Ordinal(rank).kind()});
  }

  void Merge(Group into, Group other) const override {
    State& state = StateOf(into);
    const State& more = StateOf(other);
    if (more.is_empty()) return;
    const int order = state.is_empty() ? 1 : CompareBest(other, into) * Sign;
    if (order > 0 || (order == 0 && more.best_morsel < state.best_morsel)) {
      into.TakeCell(best_cell_, other);
      state.best_morsel = more.best_morsel;
      state.coefficient = more.coefficient;
      state.exponent = more.exponent;
      state.is_binary = more.is_binary;
      state.kept = more.kept;
    }
    // As a rule all ranks are of one kind.
    if (state.first_kind == more.first_kind && state.first_morsel <= more.first_morsel &&
        !OddIn(into) && !OddIn(other))
      return;
    absl::InlinedVector<FirstOfKind, 4> firsts;
    for (const Group group : {into, other}) {
      if (!StateOf(group).is_empty()) firsts.push_back(FirstIn(group));
      if (const std::optional<FirstOfKind> odd = OddIn(group)) firsts.push_back(*odd);
    }
    state.first_kind = Kind::kMissing;
    if (OddIn(into)) into.SetCell(odd_cell_, "");
    while (!firsts.empty()) {
      const FirstOfKind* earliest = std::ranges::min_element(firsts, {}, &FirstOfKind::morsel);
      NoteKind(into, *earliest);
      firsts.erase(earliest);
    }
  }

  Value Result(Group group, Evaluator& evaluator) const override {
    const State& state = StateOf(group);
    if (state.is_empty()) return Value::Null();
    if (const std::optional<FirstOfKind> odd = OddIn(group))
      return FailAsUnlike(call_, state.first_kind, odd->kind, evaluator);
    if (state.kept != Kept::kInCell) return BestInState(state, evaluator.arena());
    const char* packed = KeyIn(group).end();
    return evaluator.Unpack(packed);
  }

  int64_t Culprit(Group group) const override {
    return OddIn(group).value_or(FirstOfKind()).position;
  }

  std::unique_ptr<Frame> NewFrame(uint64_t length, Evaluator& /*evaluator*/) const override {
    if (length == Frame::kEndless) return nullptr;
    return std::make_unique<ExtremeFrame<Sign>>(call_, length);
  }

  // The best record's inputs or nulls. Then the kind and position of the first rank, and of the
  // first that differs, or zeros.
  size_t partial_size() const override { return width_ + 4; }

  void WritePartial(Group group, const Locator& locator, Evaluator& evaluator,
                    ValueList& partial) const override {
    if (const State& state = StateOf(group); state.kept != Kept::kInCell) {
      partial.push_back(BestInState(state, evaluator.arena()));
    } else {
      const char* packed = state.is_empty() ? nullptr : KeyIn(group).end();
      for (size_t i = 0; i < width_; ++i)
        partial.push_back(packed == nullptr ? Value::Null() : evaluator.Unpack(packed));
    }
    for (const FirstOfKind& first : {FirstIn(group), OddIn(group).value_or(FirstOfKind())}) {
      partial.push_back(CountAsValue(static_cast<uint8_t>(first.kind)));
      partial.push_back(Value::Binary(locator.InDataSet(first.position)));
    }
  }

  bool IsPartial(const Value* partial) const override {
    const Value rank = partial[width_ - 1];
    const std::optional<FirstOfKind> first = ReadFirst(partial + width_, 0);
    const std::optional<FirstOfKind> odd = ReadFirst(partial + width_ + 2, 0);
    if (!first || !odd) return false;
    const bool may_be_enum = rank.is_text() && first->kind == Kind::kNumber;
    return rank.is_null() || first->kind == rank.kind() || may_be_enum ||
           (first->kind != Kind::kMissing && odd->kind != Kind::kMissing);
  }

  void AddPartial(Group group, const Value* partial, Output& out) const override {
    ValueList inputs(partial, partial + width_);
    Value& rank = inputs.back();
    if (rank.is_null()) return;
    // An enum is mere text after a way through JSON, and was in a state of version 1.
    const Value read = Orderable(rank, call_.inputs.back()->code(), out.evaluator());
    if (read.is_enum()) rank = read;
    if (const Value binary = rank.is_number() ? ToBinary(rank) : Value(); !Ignores(group, binary))
      Consider(group, inputs.data(), binary, out);
    for (const Value* pair : {partial + width_, partial + width_ + 2}) {
      std::optional<FirstOfKind> first = ReadFirst(pair, out.morsel());
      if (!first || first->kind == Kind::kMissing) continue;
      if (rank.is_enum() && first->kind == Kind::kText) first->kind = Kind::kNumber;
      NoteKind(group, *first);
    }
    NoteKind(group, {out.morsel(), 0, Ordinal(rank).kind()});
  }

  uint64_t DecidingMorsel(Group group) const override { return StateOf(group).best_morsel; }

 private:
  // Where the best input is. An everyday number needs no cell: it is the state's, and came as that
  // or as text.
  enum class Kept : uint8_t { kInCell, kComputed, kSpelled };

  struct State {
    bool is_empty() const { return first_kind == Kind::kMissing; }
    Value number() const { return Value::Binary(coefficient, exponent); }

    uint64_t best_morsel;
    uint64_t first_morsel;
    int64_t first_position;
    // The best rank, if that is a number and fits. Most need only be compared with this.
    int64_t coefficient;
    int32_t exponent;
    bool is_binary;
    Kept kept;
    Kind first_kind;
  };

  static Value BestInState(const State& state, Arena& arena) {
    return state.kept == Kept::kSpelled ? Respelled(state.number(), arena) : state.number();
  }

  static std::optional<FirstOfKind> ReadFirst(const Value* pair, uint64_t morsel) {
    const uint64_t kind = ToCount(pair[0]).value_or(UINT64_MAX);
    const auto position = pair[1].is_number() ? ToInteger(pair[1].text()) : std::nullopt;
    if (kind > static_cast<uint8_t>(Kind::kObject) || !position) return std::nullopt;
    return FirstOfKind{morsel, *position, static_cast<Kind>(kind)};
  }

  State& StateOf(Group group) const { return group.state<State>(offset_); }

  absl::string_view KeyIn(Group group) const {
    const char* cell = group.cell(best_cell_).data();
    return ReadPart(cell);
  }

  // Negative, zero or positive, as `key` compares with that of the best rank.
  int CompareWithBest(absl::string_view key, Group group) const {
    const State& state = StateOf(group);
    return state.kept == Kept::kInCell ? key.compare(KeyIn(group))
                                       : key.compare(KeyOf(state.number()));
  }

  int CompareBest(Group a, Group b) const {
    const State& state = StateOf(a);
    if (state.is_binary && StateOf(b).is_binary)
      return CompareNumbers(state.number(), StateOf(b).number());
    return state.kept == Kept::kInCell ? CompareWithBest(KeyIn(a), b)
                                       : CompareWithBest(KeyOf(state.number()), b);
  }

  FirstOfKind FirstIn(Group group) const {
    const State& state = StateOf(group);
    return {state.first_morsel, state.first_position, state.first_kind};
  }

  std::optional<FirstOfKind> OddIn(Group group) const {
    const absl::string_view cell = group.cell(odd_cell_);
    return cell.empty() ? std::nullopt : std::optional(LoadAt<FirstOfKind>(cell.data()));
  }

  // These two are for what comes after all that the group has.

  void NoteKind(Group group, const FirstOfKind& seen) const {
    State& state = StateOf(group);
    if (state.is_empty()) {
      state.first_morsel = seen.morsel;
      state.first_position = seen.position;
      state.first_kind = seen.kind;
    } else if (seen.kind != state.first_kind && !OddIn(group)) {
      group.SetCell(odd_cell_, BytesOf(seen));
    }
  }

  Kept HowToKeep(Value rank, Value binary) const {
    constexpr int kMostPlaces = 6;
    if (width_ > 1 || !binary.is_binary() || !rank.is_bare()) return Kept::kInCell;
    if (rank.is_binary()) return Kept::kComputed;
    const bool is_minus_zero = binary.coefficient() == 0 && rank.text().front() == '-';
    return binary.exponent() < -kMostPlaces || is_minus_zero ? Kept::kInCell : Kept::kSpelled;
  }

  // `binary` is what ToBinary() gives, if the rank is a number. It isn't one that the group
  // Ignores().
  [[gnu::noinline]] void Consider(Group group, const Value* inputs, Value binary,
                                  Output& out) const {
    State& state = StateOf(group);
    const Value rank = inputs[width_ - 1];
    const Kept kept = HowToKeep(rank, binary);
    if (kept == Kept::kInCell || !(state.is_binary || state.is_empty())) {
      const Evaluator::Scratch key(out.evaluator());
      AppendKey(rank, *key, {.numbers_enums = true});
      if (!state.is_empty() && CompareWithBest(key->view(), group) * Sign <= 0) return;
      const Evaluator::Scratch cell(out.evaluator());
      cell->AppendPart(key->view());
      for (size_t i = 0; i < width_; ++i) Pack(inputs[i].OrNull(), *cell);
      group.SetCell(best_cell_, cell->view());
    }
    state.best_morsel = out.morsel();
    state.kept = kept;
    state.is_binary = binary.is_binary();
    state.coefficient = binary.coefficient();
    state.exponent = binary.exponent();
  }

  const TotalCall& call_;
  const size_t width_;
  const size_t offset_;
  const size_t best_cell_;
  const size_t odd_cell_;
};

}  // namespace

std::vector<Total> ExtremeTotals() {
  using enum Total::Takes;
  return {
      {"min(x)", Make<Extreme<-1>>, kOrdered, Gives::kElement},
      {"max(x)", Make<Extreme<1>>, kOrdered, Gives::kElement},
      {"min_by(x, key)", Make<Extreme<-1>>, kOrdered, Gives::kElement},
      {"max_by(x, key)", Make<Extreme<1>>, kOrdered, Gives::kElement},
  };
}

}  // namespace sluice
