#include <utility>

#include "steps/step_builder.h"
#include "store/key_map.h"
#include "store/row_keys.h"

namespace sluice {
namespace {

struct LimitSettings {
  uint64_t count;
  uint64_t offset;
  ExprList by;
};

class Limit : public OrderedStep {
 public:
  explicit Limit(const LimitSettings& settings) : settings_(settings) {}

  absl::Status Push(Record input, Output& out) override {
    size_t number = 0;
    if (!settings_.by.empty()) {
      const Evaluator::Scratch key(out.evaluator());
      if (AppendKeys(settings_.by, input.value, out.evaluator(), *key) == KeyState::kFailed)
        return out.Reject(input);
      number = keys_.Number(key->view());
    }
    if (number == seen_.size()) seen_.push_back(0);
    const uint64_t earlier = seen_[number]++;
    if (earlier >= settings_.offset && earlier - settings_.offset < settings_.count)
      return out.Replace(input, input.value);
    out.Count(Fate::kFiltered);
    return absl::OkStatus();
  }

  bool Restart() override {
    seen_.clear();
    return settings_.by.empty();
  }

  absl::Status Save(StateWriter& state, Output& /*out*/) override {
    const Arena::Scope scope(state.evaluator().arena());
    const Vector<absl::string_view> keys = keys_.KeysByNumber(state.evaluator().arena());
    for (size_t number = 0; number < seen_.size(); ++number) {
      state.BeginItem();
      if (!settings_.by.empty()) state.WriteBytes(keys[number]);
      state.WriteNumber(seen_[number]);
    }
    state.EndList();
    return state.status();
  }

  absl::Status Restore(StateReader& state, Output& out) override {
    while (state.NextItem()) {
      const Arena::Scope scope(out.arena());
      const size_t number = settings_.by.empty() ? 0 : keys_.Number(state.ReadBytes());
      state.Require(number == seen_.size(), "a repeated key");
      seen_.push_back(state.ReadNumber());
    }
    return state.status();
  }

 private:
  const LimitSettings& settings_;
  KeyMap keys_;
  Vector<uint64_t> seen_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildLimit(const v1::LimitStep& step, StepBuilder& builder) {
  builder.Require(step.has_count() || step.offset() > 0, "count");
  LimitSettings settings{step.has_count() ? step.count() : UINT64_MAX, step.offset(),
                         builder.Expressions(step.by())};
  builder.ScopeBy(settings.by);
  builder.traits().state =
      settings.by.empty() ? StepTraits::State::kBounded : StepTraits::State::kPerKey;
  if (settings.by.empty() && settings.count < UINT64_MAX - settings.offset)
    builder.traits().inputs_wanted = settings.offset + settings.count;
  builder.traits().emits_in_place = true;
  return builder.Plan<Limit>(std::move(settings));
}

}  // namespace sluice
