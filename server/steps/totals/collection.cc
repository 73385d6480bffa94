// `list` and `join`.

#include <memory>
#include <span>

#include "record/text_joiner.h"
#include "steps/totals/accumulator.h"

namespace sluice {
namespace {

bool IsList(const TotalCall& call) { return call.total->gives == Gives::kElements; }

// None of `values` is binary or missing.
Value Collected(const TotalCall& call, std::span<const Value> values, Evaluator& evaluator) {
  if (IsList(call)) return evaluator.Checked(Value::Array(values, evaluator.arena()), call.code);
  const Value separator = SettingOf(call, evaluator);
  if (separator.failed()) return separator;
  const Evaluator::Scratch text(evaluator);
  TextJoiner joiner(*text);
  for (const Value value : values) {
    joiner.Add(value, separator.text());
    if (!evaluator.Fits(text->size(), call.code)) return Value::Error();
  }
  return Value::CopyText(text->view(), evaluator.arena());
}

class CollectionFrame final : public Frame {
 public:
  CollectionFrame(const TotalCall& call, uint64_t length)
      : Frame(1, length), call_(call), only_grows_(IsList(call) && length == kEndless) {}

 private:
  // A long list that only grows is kept as a value too, so that each record need only add to it.
  struct Decoded {
    explicit Decoded(size_t capacity)
        : capacity(capacity), array(Value::ArrayWithRoom(capacity, arena)) {}

    Arena arena;
    const size_t capacity;
    Value array;
    // How much of saved() it has.
    size_t bytes = 0;
  };

  Value Grown(Evaluator& evaluator) {
    if (decoded_ == nullptr || decoded_->capacity < size())
      decoded_ = std::make_unique<Decoded>(2 * size());
    Arena& arena = decoded_->arena;
    const absl::string_view more = arena.Copy(saved().substr(decoded_->bytes));
    decoded_->bytes += more.size();
    for (const char* at = more.begin(); at != more.end();) {
      const Value item = Unpack(at, FieldSet::Whole(), evaluator.parser(), arena);
      decoded_->array = decoded_->array.WithItemInRoom(Spelled(item, arena).OrNull());
    }
    return evaluator.Checked(decoded_->array, call_.code);
  }

  bool Enter(const Row& row, Output& /*out*/) override {
    return IsList(call_) || !row.inputs->is_nullish();
  }

  Value Result(Group /*group*/, Evaluator& evaluator) override {
    constexpr uint64_t kLong = 32;
    if (only_grows_ && size() >= kLong) return Grown(evaluator);
    ValueList values;
    values.reserve(size());
    for (Place place = front(); place != back();)
      values.push_back(Spelled(ReadOn(place, evaluator)[0], evaluator.arena()).OrNull());
    return Collected(call_, values, evaluator);
  }

  const TotalCall& call_;
  const bool only_grows_;
  std::unique_ptr<Decoded> decoded_;
};

class Collector final : public Accumulator::Reader {
 public:
  Collector(const TotalCall& call, Evaluator& evaluator) : call_(call), evaluator_(evaluator) {}

  absl::Status Add(absl::string_view member) override {
    values_.push_back(evaluator_.Unpack(evaluator_.arena().Copy(member)));
    return absl::OkStatus();
  }
  Value Result() override { return Collected(call_, values_, evaluator_); }

 private:
  const TotalCall& call_;
  Evaluator& evaluator_;
  ValueList values_;
};

// Each value is a member, and the state is the least size of the result. Once that is past the
// limit, nothing more is kept.
class Collection : public Accumulator {
 public:
  explicit Collection(const Share& share)
      : call_(share.call),
        number_(share.TakeMembers(/*in_order=*/true)),
        offset_(share.TakeState<uint64_t>()) {}

  void Add(Group group, const Value* inputs, Output& out) const override {
    const bool is_list = IsList(call_);
    if (inputs->is_nullish() && !is_list) return;
    const Value input = Spelled(*inputs, out.arena()).OrNull();
    SizeOf(group) += is_list ? input.json_size() + 1
                             : (input.is_container() ? input.json_size() : input.text().size());
    if (SizeOf(group) > out.evaluator().limits().max_record) return;
    const Evaluator::Scratch member(out.evaluator());
    member->AppendVarint(number_);
    Pack(input, *member);
    group.AddMember(member->view(), out.morsel());
  }

  void Merge(Group into, Group other) const override { SizeOf(into) += SizeOf(other); }

  std::unique_ptr<Reader> NewReader(Group group, const Resources& /*resources*/,
                                    Evaluator& evaluator) const override {
    return SizeOf(group) > evaluator.limits().max_record
               ? nullptr
               : std::make_unique<Collector>(call_, evaluator);
  }

  Value Result(Group group, Evaluator& evaluator) const override {
    evaluator.Fits(SizeOf(group), call_.code);
    return Value::Error();
  }

  std::unique_ptr<Frame> NewFrame(uint64_t length, Evaluator& /*evaluator*/) const override {
    return std::make_unique<CollectionFrame>(call_, length);
  }

  // Past the limit it has lost values, and can only fail.
  void Save(Group group, StateWriter& state) const override {
    if (!state.evaluator().Fits(SizeOf(group), call_.code)) state.Fail(state.evaluator().aborted());
  }
  void SaveMember(absl::string_view member, StateWriter& state) const override {
    state.WritePacked(member);
  }
  void RestoreMember(Group group, StateReader& state, Output& out) const override {
    const Value input = state.ReadValue();
    Add(group, &input, out);
  }

 private:
  uint64_t& SizeOf(Group group) const { return group.state<uint64_t>(offset_); }

  const TotalCall& call_;
  const size_t number_;
  const size_t offset_;
};

}  // namespace

std::vector<Total> CollectionTotals() {
  using enum Total::Takes;
  return {
      {.form = "list(x)",
       .make = Make<Collection>,
       .takes = kAnything,
       .gives = Gives::kElements,
       .is_never_null = true,
       .has_likeness = true},
      {.form = "join(x, separator)",
       .make = Make<Collection>,
       .takes = kValues,
       .gives = Gives::kText,
       .is_never_null = true,
       .setting = Total::Setting::kSeparator},
  };
}

}  // namespace sluice
