// How the engine runs a step of any kind.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "steps/step.h"

namespace sluice {

// An operator whose stores can be read only once. To save, it gives up all that it has, and then
// restores that.
class UnloadingOperator : public Operator {
 public:
  absl::Status Save(StateWriter& state, Output& out) final;
  uint64_t restored_inputs() const final { return restored_inputs_; }

 protected:
  // Writes what Restore() reads, and leaves it as it was after Start().
  virtual absl::Status Unload(StateWriter& state, Output& out) = 0;
  absl::Status UnloadInto(StateContent& content, const StateTools& tools, Output& out);
  absl::Status RestoreFrom(const StateContent& content, const StateTools& tools, Output& out);
  void CountRestored(uint64_t inputs) { restored_inputs_ += inputs; }

  // For one that is saved as a list of the records that it holds. Replay() pushes them.
  static absl::Status WriteRecord(int64_t position, absl::string_view packed, StateWriter& state);
  absl::Status Replay(StateReader& state, Output& out);

 private:
  uint64_t restored_inputs_ = 0;
};

// A compiled step. Immutable, so calls share it.
class StepPlan {
 public:
  virtual ~StepPlan() = default;

  virtual std::unique_ptr<Operator> NewOperator(const StepContext& context) const = 0;
};

// A `Step` may or may not want the context.
template <typename Step, typename Settings>
std::unique_ptr<Step> MakeStep(const Settings& settings, const StepContext& context) {
  if constexpr (std::is_constructible_v<Step, const Settings&, const StepContext&>) {
    return std::make_unique<Step>(settings, context);
  } else {
    return std::make_unique<Step>(settings);
  }
}

// What an ordered step allocates for a record is part of what it holds.
template <typename Step>
struct Charged final : Step {
  using Step::Step;

  absl::Status Push(Record record, Output& out) override {
    const Budget::Scope scope(budget);
    return Step::Push(record, out);
  }

  // Operators are made within their own.
  const Budget budget = Budget::Current();
};

// `key` must outlive the result.
std::unique_ptr<Operator> NewKeyedOperator(std::unique_ptr<const KeyedStep> step,
                                           std::span<const Expr* const> key,
                                           const Grouping& grouping, const StepContext& context);

// The plan whose operators `make(settings, context)` gives.
template <typename Settings, typename Make>
std::unique_ptr<StepPlan> PlanOf(Settings settings, Make make) {
  class Plan final : public StepPlan {
   public:
    Plan(Settings settings, Make make) : settings_(std::move(settings)), make_(std::move(make)) {}

    std::unique_ptr<Operator> NewOperator(const StepContext& context) const override {
      return make_(settings_, context);
    }

   private:
    Settings settings_;
    Make make_;
  };
  return std::make_unique<Plan>(std::move(settings), std::move(make));
}

}  // namespace sluice
