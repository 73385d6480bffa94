// How the engine runs a step of any kind.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "steps/step.h"
#include "steps/windows/event_time.h"

namespace sluice {

// A step at work on one data set.
class Operator {
 public:
  virtual ~Operator() = default;

  virtual absl::Status Start(Output& /*out*/) { return absl::OkStatus(); }
  // Lanes call these two at the same time, unless the step's traits say that it is ordered.
  virtual absl::Status Push(Record record, Output& out) = 0;
  virtual void Prefetch(std::span<const Value> /*records*/, Output& /*out*/) {}
  virtual absl::Status FlushPending(Output& /*out*/) { return absl::OkStatus(); }
  virtual absl::Status Finish(Output& /*out*/) { return absl::OkStatus(); }

  // After that, what it gathered is the next stage's input. Each of so many parts is a morsel, and
  // lanes emit them at the same time.
  virtual size_t parts() const { return 0; }
  virtual absl::Status EmitPart(size_t /*part*/, Output& /*out*/) const { return absl::OkStatus(); }
  // The results that it left out of those, because they were not wanted.
  virtual uint64_t omitted() const { return 0; }

  // These come at a checkpoint, while no lane runs.
  // If the step is ordered: moves its clock to at least that, and emits what is then due.
  virtual absl::Status Checkpoint(std::optional<Nanos> /*clock*/, Output& /*out*/) {
    return absl::OkStatus();
  }
  // Null if it has none.
  virtual const Clock* clock() const { return nullptr; }
  // If it has one and regroups: the start of the earliest window that it may still emit.
  virtual absl::StatusOr<Nanos> EarliestStart() { return kDawn; }
  // Adds to its findings the totals that it would give if the data set ended now, if that is cheap.
  virtual absl::Status PreviewTotals(const StateTools& /*tools*/, Output& /*out*/) {
    return absl::OkStatus();
  }
  // If its traits say that it keeps state. Restore() follows Start(), and makes it as the saved one
  // was. `out` is a QuietOutput.
  virtual absl::Status Save(StateWriter& /*state*/, Output& /*out*/) { return absl::OkStatus(); }
  virtual absl::Status Restore(StateReader& /*state*/, Output& /*out*/) { return absl::OkStatus(); }
  // How many of the inputs that were restored have a fate that is still open.
  virtual uint64_t restored_inputs() const { return 0; }

  // The rest is for inside an `each`.
  // Makes it as it was after Start(), for the next array. False if that takes a new operator.
  virtual bool Restart() { return false; }
  // If it outlasts arrays: says whether the records that it got in this lane since the last such
  // call count.
  virtual absl::Status Settle(bool /*they_count*/, Output& /*out*/) { return absl::OkStatus(); }
};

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

// Returns a `Step`, which may or may not want the context.
template <typename Step, typename Settings>
Step MakeStep(const Settings& settings, const StepContext& context) {
  if constexpr (std::is_constructible_v<Step, const Settings&, const StepContext&>) {
    return Step(settings, context);
  } else {
    return Step(settings);
  }
}

template <typename Step>
class RecordOperator final : public Operator {
 public:
  RecordOperator(const auto& settings, const StepContext& context)
      : step_(MakeStep<Step>(settings, context)) {}

  absl::Status Start(Output& out) override { return step_.Start(out); }
  absl::Status Push(Record record, Output& out) override { return step_.Push(record, out); }
  void Prefetch(std::span<const Value> records, Output& out) override {
    step_.Prefetch(records, out);
  }
  absl::Status Finish(Output& out) override { return step_.Finish(out); }
  absl::Status Save(StateWriter& state, Output& /*out*/) override { return step_.Save(state); }
  absl::Status Restore(StateReader& state, Output& out) override {
    return step_.Restore(state, out);
  }

 private:
  Step step_;
};

template <typename Step>
class OrderedOperator final : public Operator {
 public:
  OrderedOperator(const auto& settings, const StepContext& context)
      : budget_(context.resources.budget), step_(MakeStep<Step>(settings, context)) {}

  absl::Status Start(Output& out) override { return step_.Start(out); }
  absl::Status Push(Record record, Output& out) override {
    const Budget::Scope scope(budget_);
    return step_.Push(record, out);
  }
  void Prefetch(std::span<const Value> records, Output& out) override {
    step_.Prefetch(records, out);
  }
  absl::Status FlushPending(Output& out) override { return step_.FlushPending(out); }
  absl::Status Finish(Output& out) override { return step_.Finish(out); }
  absl::Status Checkpoint(std::optional<Nanos> clock, Output& out) override {
    return step_.Checkpoint(clock, out);
  }
  absl::Status Save(StateWriter& state, Output& /*out*/) override { return step_.Save(state); }
  absl::Status Restore(StateReader& state, Output& out) override {
    return step_.Restore(state, out);
  }
  const Clock* clock() const override { return step_.clock(); }
  bool Restart() override { return step_.Restart(); }

 private:
  Budget budget_;
  Step step_;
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
