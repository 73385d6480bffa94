// `median` and `percentile`.

#include <array>
#include <iterator>
#include <string>

#include "absl/container/btree_set.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "steps/totals/accumulator.h"
#include "store/number_selector.h"

namespace sluice {
namespace {

// Where a percentile lies among some numbers in ascending order.
class Quantile {
 public:
  // `count` must not be 0. Nothing if the evaluator failed.
  static std::optional<Quantile> Of(const TotalCall& call, uint64_t count, Evaluator& evaluator) {
    const Value percent = call.setting == nullptr ? Value::Binary(50) : SettingOf(call, evaluator);
    if (percent.failed()) return std::nullopt;
    Arena& arena = evaluator.arena();
    const Decimal place = Decimal::Of(percent) * Decimal::Of(Value::Binary(1, -2)) *
                          Decimal(static_cast<int64_t>(count - 1));
    const Value operand = AsResult(call, place, evaluator);
    if (operand.failed()) return std::nullopt;
    const Value whole = Spelled(RoundNumber(operand, 0, Rounding::kFloor, arena), arena);
    const int64_t index = ToInteger(whole.text()).value_or(0);
    return Quantile(call, index, place - Decimal(index), CompareNumbers(operand, whole) != 0);
  }

  // Of the last number that is not above it.
  uint64_t index() const { return index_; }

  // `low` is that number, and `high` the next, or the same if there is none. They may be binary.
  Value Between(Value low, Value high, Evaluator& evaluator) const {
    if (has_fraction_ && CompareNumbers(low, high) != 0) {
      const Decimal start = Decimal::Of(low);
      return AsResult(call_, start + (Decimal::Of(high) - start) * fraction_, evaluator);
    }
    // Which of several equal numbers it is must not show.
    low = ToBinary(low);
    return low.is_binary() ? low : Digits::Parse(low.text()).ToValue(evaluator.arena());
  }

 private:
  Quantile(const TotalCall& call, uint64_t index, Decimal fraction, bool has_fraction)
      : call_(call), index_(index), fraction_(fraction), has_fraction_(has_fraction) {}

  static Value AsResult(const TotalCall& call, Decimal number, Evaluator& evaluator) {
    return number.ok() ? number.ToOperand(evaluator.arena())
                       : evaluator.Fail(absl::StrCat(Code(call.code), " ", number.fault()));
  }

  const TotalCall& call_;
  uint64_t index_;
  Decimal fraction_;
  bool has_fraction_;
};

// Keeps the numbers in two sorted sets, which meet at the percentile.
class PercentileFrame final : public Frame {
 public:
  PercentileFrame(const TotalCall& call, uint64_t length) : Frame(1, length), call_(call) {}

  size_t bytes() const override { return Frame::bytes() + charge_.bytes(); }

 private:
  struct Number {
    explicit Number(Value input) : value(ToBinary(input)) {
      if (value.is_binary()) return;
      spelling = std::make_unique<std::string>(value.text());
      value = Value::Number(*spelling);
    }
    bool operator<(const Number& other) const { return CompareNumbers(value, other.value) < 0; }

    Value value;
    // Owns the text of a number that is not binary.
    std::unique_ptr<std::string> spelling;
  };
  using Numbers = absl::btree_multiset<Number>;

  Numbers& HalfFor(const Number& number) {
    return lower_.empty() || *lower_.rbegin() < number ? upper_ : lower_;
  }

  bool Enter(const Row& row, Output& /*out*/) override {
    if (row.inputs->is_nullish()) return false;
    Number number(*row.inputs);
    HalfFor(number).insert(std::move(number));
    const size_t needed = (lower_.size() + upper_.size()) * 3 / 2 * sizeof(Number);
    if (needed > charge_.bytes()) charge_.Reserve(needed + needed / 8);
    return true;
  }

  void Leave(const Row& row, Output& /*out*/) override {
    if (row.inputs->is_nullish()) return;
    const Number number(*row.inputs);
    Numbers& half = HalfFor(number);
    half.erase(half.find(number));
  }

  Value Result(Group /*group*/, Evaluator& evaluator) override {
    const size_t count = lower_.size() + upper_.size();
    if (count == 0) return Value::Null();
    const std::optional<Quantile> quantile = Quantile::Of(call_, count, evaluator);
    if (!quantile) return Value::Error();
    while (lower_.size() > quantile->index() + 1)
      upper_.insert(upper_.begin(), lower_.extract(std::prev(lower_.end())));
    while (lower_.size() < quantile->index() + 1)
      lower_.insert(lower_.end(), upper_.extract(upper_.begin()));
    const Value low = lower_.rbegin()->value;
    return quantile->Between(low, upper_.empty() ? low : upper_.begin()->value, evaluator);
  }

  const TotalCall& call_;
  Numbers lower_;
  Numbers upper_;
  Charge charge_;
};

// A group holds its numbers as lists of bytes. A binary number is two varints, for its exponent and
// its coefficient. Any other is a zero, and its spelling as a part.

uint64_t Zigzag(int64_t number) { return static_cast<uint64_t>(number) << 1 ^ number >> 63; }
int64_t Unzigzag(uint64_t number) { return static_cast<int64_t>(number >> 1 ^ -(number & 1)); }

char* WriteBinaryNumber(Value number, char* out) {
  return WriteVarint(Zigzag(number.coefficient()), WriteVarint(Zigzag(number.exponent()) + 1, out));
}

[[gnu::always_inline]] inline Value ReadListedNumber(const char*& at) {
  const uint64_t exponent = ReadVarint(at);
  if (exponent == 0) return Value::Number(ReadPart(at));
  return Value::Binary(Unzigzag(ReadVarint(at)), static_cast<int32_t>(Unzigzag(exponent - 1)));
}

class PercentileReader final : public Accumulator::Reader {
 public:
  // `open_list` is the one that is no member.
  PercentileReader(const TotalCall& call, absl::string_view open_list, const Resources& resources,
                   Evaluator& evaluator)
      : call_(call), open_list_(open_list), numbers_(resources), evaluator_(evaluator) {}

  absl::Status Add(absl::string_view list) override {
    for (const char* at = list.begin(); at != list.end();)
      RETURN_IF_ERROR(numbers_.Add(ReadListedNumber(at)));
    return absl::OkStatus();
  }

  Value Result() override {
    absl::StatusOr<Value> result = Select();
    return result.ok() ? *result : evaluator_.Abort(std::move(result).status());
  }

 private:
  absl::StatusOr<Value> Select() {
    RETURN_IF_ERROR(Add(open_list_));
    if (numbers_.size() == 0) return Value::Null();
    const std::optional<Quantile> quantile = Quantile::Of(call_, numbers_.size(), evaluator_);
    if (!quantile) return Value::Error();
    ASSIGN_OR_RETURN(const auto pair, numbers_.Select(quantile->index(), evaluator_.arena()));
    return quantile->Between(pair.first, pair.second, evaluator_);
  }

  const TotalCall& call_;
  const absl::string_view open_list_;
  NumberSelector numbers_;
  Evaluator& evaluator_;
};

// A member for each number would be mostly overhead, so the state collects a list, which becomes a
// member when it is full.
class Percentile : public Accumulator {
 public:
  explicit Percentile(const Share& share)
      : call_(share.call),
        number_(share.TakeMembers(/*in_order=*/false)),
        offset_(share.TakeState<OpenList>()) {}

  [[gnu::always_inline]] void Add(Group group, const Value* inputs, Output& out) const override {
    if (inputs->is_nullish()) return;
    const Value number = *inputs;
    OpenList& list = ListOf(group);
    if (!number.is_binary() || list.size + kMostNumberBytes > list.bytes.size()) [[unlikely]]
      CloseList(group, number, out);
    if (number.is_binary())
      list.size = WriteBinaryNumber(number, list.bytes.data() + list.size) - list.bytes.data();
  }

  void Merge(Group into, Group other) const override {
    OpenList& list = ListOf(into);
    const absl::string_view more = ListOf(other).view();
    if (list.size + more.size() <= list.bytes.size()) {
      list.size = CopyBytes(more, list.bytes.data() + list.size) - list.bytes.data();
      return;
    }
    std::array<char, kMaxVarintBytes + 2 * sizeof list.bytes> member{};
    char* end = WriteVarint(number_, member.data());
    for (const absl::string_view numbers : {list.view(), more}) end = CopyBytes(numbers, end);
    into.AddLooseMember({member.data(), static_cast<size_t>(end - member.data())});
    list.size = 0;
  }

  std::unique_ptr<Reader> NewReader(Group group, const Resources& resources,
                                    Evaluator& evaluator) const override {
    return std::make_unique<PercentileReader>(call_, ListOf(group).view(), resources, evaluator);
  }

  // There is always a reader or a frame.
  Value Result(Group /*group*/, Evaluator& /*evaluator*/) const override { return Value::Null(); }

  std::unique_ptr<Frame> NewFrame(uint64_t length, Evaluator& /*evaluator*/) const override {
    return std::make_unique<PercentileFrame>(call_, length);
  }

  void Save(Group group, StateWriter& state) const override {
    SaveMember(ListOf(group).view(), state);
  }
  void Restore(Group group, StateReader& state, Output& out) const override {
    RestoreMember(group, state, out);
  }

  void SaveMember(absl::string_view list, StateWriter& state) const override {
    for (const char* at = list.begin(); at != list.end();) {
      state.BeginItem();
      state.WriteValue(ReadListedNumber(at));
    }
    state.EndList();
  }

  void RestoreMember(Group group, StateReader& state, Output& out) const override {
    while (state.NextItem()) {
      const Arena::Scope scope(out.arena());
      const Value number = state.ReadValue();
      if (state.Require(number.is_number(), "a percentile of no number")) Add(group, &number, out);
    }
  }

 private:
  static constexpr size_t kMostNumberBytes = 5 + kMaxVarintBytes;

  struct OpenList {
    absl::string_view view() const { return {bytes.data(), size}; }

    uint8_t size;
    std::array<char, 79> bytes;
  };

  OpenList& ListOf(Group group) const { return group.state<OpenList>(offset_); }

  // If `next` is not binary, it goes along.
  [[gnu::noinline]] void CloseList(Group group, Value next, Output& out) const {
    const Evaluator::Scratch member(out.evaluator());
    member->AppendVarint(number_);
    member->Append(ListOf(group).view());
    ListOf(group).size = 0;
    if (!next.is_binary()) {
      member->AppendVarint(0);
      member->AppendPart(next.text());
    }
    group.AddMember(member->view(), out.morsel());
  }

  const TotalCall& call_;
  const size_t number_;
  const size_t offset_;
};

}  // namespace

std::vector<Total> PercentileTotals() {
  using enum Total::Takes;
  return {
      {"median(x)", Make<Percentile>, kNumbers, Gives::kNumber},
      {.form = "percentile(x, p)",
       .make = Make<Percentile>,
       .takes = kNumbers,
       .gives = Gives::kNumber,
       .setting = Total::Setting::kPercentage},
  };
}

}  // namespace sluice
