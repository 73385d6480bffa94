#include <algorithm>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "base/status_macros.h"
#include "record/key.h"
#include "steps/operators/keyed_operator.h"
#include "store/groups/key_linker.h"
#include "store/sorted_reader.h"

namespace sluice {
namespace {

// For keys that match in any part. A record's group is known only at the end, so until then it
// waits in a sorter, without a key, which keeps the order.
class LinkedGroups final : public KeyedOperator {
 public:
  LinkedGroups(std::unique_ptr<const KeyedStep> step, std::span<const Expr* const> key,
               const Grouping& grouping, const StepContext& context)
      : KeyedOperator(std::move(step), key, grouping, context), waiting_(context.lanes) {}

  // An entry's payload is the key of each part that is not blank, an empty part, the number of
  // inputs, and then the packed parts, inputs and record.
  absl::Status Push(Record record, Output& out) override {
    Input input;
    input.record = record;
    const Evaluator::Scratch key(out.evaluator());
    if (!Read(input, *key, out)) return out.Reject(record);
    const Evaluator::Scratch payload(out.evaluator());
    for (size_t i = 0; i < input.key.size(); ++i) {
      if (IsBlank(input.key[i])) continue;
      key->Clear();
      key->AppendVarint(i);
      AppendKey(input.key[i], *key);
      payload->AppendPart(key->view());
    }
    payload->AppendPart("");
    payload->AppendVarint(input.inputs.size());
    for (const Value value : input.key) Pack(value, *payload);
    for (const Value value : input.inputs) Pack(value, *payload);
    Pack(record.value, *payload);
    std::unique_ptr<Sorter>& sorter = waiting_[out.lane()];
    if (sorter == nullptr) sorter = std::make_unique<Sorter>(resources());
    return sorter->Add({"", payload->view(), out.morsel(), record.position});
  }

  void Prefetch(std::span<const Value> /*records*/, Output& /*out*/) override {}

  absl::Status Finish(Output& out) override {
    const Budget::Scope scope(resources().budget);
    ASSIGN_OR_RETURN(const std::vector<const Sorter*> sorters, Seal());
    KeyLinker linker;
    // For each record, one of its parts.
    Vector<uint32_t> numbers;
    RETURN_IF_ERROR(SortedReader(sorters).ForEach([&](const SortEntry& entry) {
      const char* at = entry.payload.data();
      uint32_t& first = numbers.emplace_back(kBlank);
      for (absl::string_view part = ReadPart(at); !part.empty(); part = ReadPart(at)) {
        const uint32_t number = linker.Add(part);
        if (first != kBlank) linker.Link(first, number);
        first = number;
      }
      return resources().cancellation.Check();
    }));
    auto number = numbers.begin();
    RETURN_IF_ERROR(SortedReader(sorters).ForEach([&](const SortEntry& entry) {
      RETURN_IF_ERROR(resources().cancellation.Check());
      const uint32_t own = *number++;
      if (own == kBlank) return AddWaiting(entry, "", out);
      // A key must not start with a zero.
      return AddWaiting(entry, BytesOf(uint64_t{linker.SetOf(own)} << 8 | 1), out);
    }));
    waiting_.clear();
    return KeyedOperator::Finish(out);
  }

  absl::Status Restore(StateReader& state, Output& out) override { return Replay(state, out); }

 private:
  static constexpr uint32_t kBlank = UINT32_MAX;

  absl::Status Unload(StateWriter& state, Output& out) override {
    ASSIGN_OR_RETURN(const std::vector<const Sorter*> sorters, Seal());
    RETURN_IF_ERROR(SortedReader(sorters).ForEach([&](const SortEntry& entry) {
      const Arena::Scope scope(out.arena());
      Input input;
      return WriteRecord(entry.position, ReadWaiting(entry, input, out.evaluator()), state);
    }));
    state.EndList();
    std::ranges::fill(waiting_, nullptr);
    return state.status();
  }

  absl::StatusOr<std::vector<const Sorter*>> Seal() {
    std::vector<const Sorter*> sorters;
    for (const auto& sorter : waiting_) {
      if (sorter == nullptr) continue;
      RETURN_IF_ERROR(sorter->Seal());
      sorters.push_back(sorter.get());
    }
    return sorters;
  }

  // Fills in the key and the inputs, and returns the packed record.
  absl::string_view ReadWaiting(const SortEntry& entry, Input& input, Evaluator& evaluator) const {
    const char* at = entry.payload.data();
    while (!ReadPart(at).empty()) {
    }
    input.key.resize(key_parts().size());
    input.inputs.resize(ReadVarint(at));
    for (Value& value : input.key) value = evaluator.Unpack(at);
    for (Value& value : input.inputs) value = evaluator.Unpack(at);
    return entry.payload.substr(at - entry.payload.data());
  }

  absl::Status AddWaiting(const SortEntry& entry, absl::string_view key, Output& out) {
    const Arena::Scope scope(out.arena());
    Input input;
    const absl::string_view packed = ReadWaiting(entry, input, out.evaluator());
    input.record = {out.evaluator().Unpack(packed, FieldSet::Empty()), entry.position};
    return Add(input, key, out);
  }

  std::vector<std::unique_ptr<Sorter>> waiting_;  // By lane.
};

}  // namespace

std::unique_ptr<Operator> NewLinkedGroups(std::unique_ptr<const KeyedStep> step,
                                          std::span<const Expr* const> key,
                                          const Grouping& grouping, const StepContext& context) {
  return std::make_unique<LinkedGroups>(std::move(step), key, grouping, context);
}

}  // namespace sluice
