// `count_distinct`.

#include <algorithm>
#include <array>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "record/key.h"
#include "steps/totals/accumulator.h"
#include "store/distinct_counter.h"

namespace sluice {
namespace {

// Knows how often each value is in the frame.
class DistinctFrame final : public Frame {
 public:
  explicit DistinctFrame(uint64_t length) : Frame(1, length) {}

  size_t bytes() const override { return Frame::bytes() + charge_.bytes(); }

 private:
  using Counts = absl::flat_hash_map<std::string, uint64_t>;

  bool Enter(const Row& row, Output& out) override {
    if (row.inputs->is_nullish()) return false;
    const Evaluator::Scratch key(out.evaluator());
    AppendKey(*row.inputs, *key);
    if (counts_[key->view()]++ > 0) return false;
    key_bytes_ += key->size();
    const size_t needed = key_bytes_ + counts_.capacity() * sizeof(Counts::value_type);
    if (needed > charge_.bytes()) charge_.Reserve(needed + needed / 8);
    return true;
  }

  void Leave(const Row& row, Output& out) override {
    if (row.inputs->is_nullish()) return;
    const Evaluator::Scratch key(out.evaluator());
    AppendKey(*row.inputs, *key);
    const auto found = counts_.find(key->view());
    if (--found->second > 0) return;
    counts_.erase(found);
    key_bytes_ -= key->size();
  }

  Value Result(Group /*group*/, Evaluator& /*evaluator*/) override {
    return CountAsValue(counts_.size());
  }

  Counts counts_;
  size_t key_bytes_ = 0;
  Charge charge_;
};

class Recount final : public Accumulator::Reader {
 public:
  Recount(uint64_t members, const Resources& resources, Evaluator& evaluator)
      : counter_(resources), evaluator_(evaluator) {
    counter_.Expect(members);
  }

  absl::Status Add(absl::string_view member) override { return counter_.Add(member); }
  Value Result() override {
    const absl::StatusOr<uint64_t> count = counter_.Count();
    return count.ok() ? CountAsValue(*count) : evaluator_.Abort(count.status());
  }

 private:
  DistinctCounter counter_;
  Evaluator& evaluator_;
};

// Each distinct value's key is a member.
class CountDistinct : public Accumulator {
 public:
  explicit CountDistinct(const Share& share)
      : number_(share.TakeMembers(/*in_order=*/false)), offset_(share.TakeState<State>()) {}

  void Add(Group group, const Value* inputs, Output& out) const override {
    if (inputs->is_nullish()) return;
    AddKey(group, out, [&](Buffer& member) { AppendKey(*inputs, member); });
  }

  void AddAll(const Batch& batch, Output& out) const override {
    constexpr size_t kRowsAtOnce = 32;
    const Column values = batch.inputs.front();
    const Evaluator::Scratch bytes(out.evaluator());
    std::array<size_t, kRowsAtOnce> hashes;
    std::array<size_t, kRowsAtOnce + 1> starts{};
    const auto member_of = [&](size_t i) {
      return absl::string_view(bytes->data() + starts[i], starts[i + 1] - starts[i]);
    };
    for (size_t first = 0; first < batch.rows.size(); first += kRowsAtOnce) {
      const Rows some = batch.rows.subspan(first, std::min(kRowsAtOnce, batch.rows.size() - first));
      bytes->Clear();
      for (size_t i = 0; i < some.size(); ++i) {
        bytes->AppendVarint(number_);
        AppendKey(values[some[i]], *bytes);
        starts[i + 1] = bytes->size();
      }
      for (size_t i = 0; i < some.size(); ++i)
        hashes[i] = batch.groups[some[i]].PrefetchDistinct(member_of(i));
      for (size_t i = 0; i < some.size(); ++i) {
        const Group group = batch.groups[some[i]];
        if (!values[some[i]].is_nullish() &&
            group.AddDistinctMember(member_of(i), out.morsel(), hashes[i]))
          ++StateOf(group).count;
      }
    }
  }

  void Merge(Group into, Group other) const override {
    StateOf(into).count += StateOf(other).count;
    StateOf(into).is_merged = true;
  }

  std::unique_ptr<Reader> NewReader(Group group, const Resources& resources,
                                    Evaluator& evaluator) const override {
    const State& state = StateOf(group);
    return state.is_merged ? std::make_unique<Recount>(state.count, resources, evaluator) : nullptr;
  }

  Value Result(Group group, Evaluator& /*evaluator*/) const override {
    return CountAsValue(StateOf(group).count);
  }

  std::unique_ptr<Frame> NewFrame(uint64_t length, Evaluator& /*evaluator*/) const override {
    return std::make_unique<DistinctFrame>(length);
  }

  void SaveMember(absl::string_view key, StateWriter& state) const override {
    state.WriteBytes(key);
  }
  void RestoreMember(Group group, StateReader& state, Output& out) const override {
    AddKey(group, out, [&](Buffer& member) { member.Append(state.ReadBytes()); });
  }

 private:
  struct State {
    uint64_t count;
    // Two groups may have had one value, so the members must be counted again.
    bool is_merged;
  };

  State& StateOf(Group group) const { return group.state<State>(offset_); }

  void AddKey(Group group, Output& out, auto append_key) const {
    const Evaluator::Scratch member(out.evaluator());
    member->AppendVarint(number_);
    append_key(*member);
    StateOf(group).count += group.AddDistinctMember(member->view(), out.morsel()) ? 1 : 0;
  }

  const size_t number_;
  const size_t offset_;
};

}  // namespace

std::vector<Total> DistinctCountTotals() {
  using enum Total::Takes;
  return {
      {.form = "count_distinct(x)",
       .make = Make<CountDistinct>,
       .takes = kValues,
       .gives = Gives::kNumber,
       .is_never_null = true,
       .has_likeness = true},
  };
}

}  // namespace sluice
