#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "base/status_macros.h"
#include "steps/operators/keyed_operator.h"

namespace sluice {
namespace {

// For a step without a key that passes its records on, and adds only its inputs to its group. Those
// are worked out at once, so that errors are met in order, and then wait to be settled.
class ProvisionalGroups final : public KeyedOperator {
 public:
  ProvisionalGroups(std::unique_ptr<const KeyedStep> step, std::span<const Expr* const> key,
                    const Grouping& grouping, const StepContext& context)
      : KeyedOperator(std::move(step), key, grouping, context), unsettled_(context.lanes) {}

  absl::Status Push(Record record, Output& out) override {
    Input input;
    input.record = record;
    const Evaluator::Scratch key(out.evaluator());
    if (!Read(input, *key, out)) return out.Reject(record);
    Buffer& unsettled = unsettled_[out.lane()].inputs;
    unsettled.AppendVarint(input.inputs.size());
    for (const Value value : input.inputs) Pack(value, unsettled);
    return out.Replace(record, record.value);
  }

  absl::Status Settle(bool they_count, Output& out) override {
    Buffer& unsettled = unsettled_[out.lane()].inputs;
    for (const char* at = unsettled.data(); they_count && at != unsettled.view().end();) {
      const Arena::Scope scope(out.arena());
      Input input;
      input.record = {Value(), out.InInput(0)};
      input.inputs.resize(ReadVarint(at));
      for (Value& value : input.inputs) value = out.evaluator().Unpack(at);
      RETURN_IF_ERROR(Add(input, "", out));
    }
    unsettled.Clear();
    return absl::OkStatus();
  }

 private:
  // Lanes write theirs at the same time, so each has a cache line.
  struct alignas(kCacheLine) Unsettled {
    // For each record, the number of its inputs, and then those, packed.
    Buffer inputs;
  };

  std::vector<Unsettled> unsettled_;  // By lane.
};

}  // namespace

std::unique_ptr<Operator> NewProvisionalGroups(std::unique_ptr<const KeyedStep> step,
                                               std::span<const Expr* const> key,
                                               const Grouping& grouping,
                                               const StepContext& context) {
  return std::make_unique<ProvisionalGroups>(std::move(step), key, grouping, context);
}

}  // namespace sluice
