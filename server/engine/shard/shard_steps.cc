#include "engine/shard/shard_steps.h"

#include <memory>
#include <utility>

#include "base/status_macros.h"

namespace sluice {
namespace {

struct Settings {
  const StepPlan& giver;
  StretchOf stretch_of;
};

// Gives the partial totals of each stretch on their own. So of two with one key, all the records of
// one came before all those of the other, which `first`, `last` and the ties of `min` rest on.
class PartialsByStretch final : public Operator {
 public:
  PartialsByStretch(const Settings& settings, StepContext context)
      : settings_(settings), context_(std::move(context)) {}

  absl::Status Push(Record record, Output& out) override {
    const size_t stretch = settings_.stretch_of(record.position);
    if (std::exchange(stretch_, stretch) != stretch) RETURN_IF_ERROR(Finish(out));
    if (giver_ == nullptr) {
      const Budget::Scope scope(context_.resources.budget);
      giver_ = settings_.giver.NewOperator(context_);
      RETURN_IF_ERROR(giver_->Start(out));
    }
    return giver_->Push(record, out);
  }

  absl::Status Finish(Output& out) override {
    const std::unique_ptr<Operator> giver = std::move(giver_);
    if (giver == nullptr) return absl::OkStatus();
    RETURN_IF_ERROR(giver->Finish(out));
    for (size_t part = 0; part < giver->parts(); ++part)
      RETURN_IF_ERROR(giver->EmitPart(part, out));
    return absl::OkStatus();
  }

 private:
  const Settings& settings_;
  const StepContext context_;
  std::unique_ptr<Operator> giver_;
  size_t stretch_ = 0;
};

// The same plan, whose steps name records by their positions in the whole data set.
std::shared_ptr<const StepPlan> Locating(std::shared_ptr<const StepPlan> plan,
                                         const Locator& locator) {
  return PlanOf(std::move(plan), [locator](const auto& inner, StepContext context) {
    context.locator = locator;
    return inner->NewOperator(context);
  });
}

}  // namespace

std::vector<PlannedStep> StepsOfShard(const v1::Shard& shard, const Plan& plan,
                                      StretchOf stretch_of, const Locator& locator) {
  std::vector<PlannedStep> steps(plan.steps.begin() + shard.first_step(),
                                 plan.steps.begin() + shard.end_step());
  if (shard.takes_partials()) {
    PlannedStep& taker = steps.front();
    taker.plan = taker.traits.partials->taker;
    taker.reads = FieldSet::Whole();
    taker.prefetches = false;
  } else if (!steps.empty() && steps.front().traits.scope != StepTraits::Scope::kRecord) {
    // Partial totals have those positions already, and later steps name no other record.
    steps.front().plan = Locating(steps.front().plan, locator);
  }
  if (shard.gives_partials()) {
    PlannedStep& giver = steps.emplace_back(plan.steps[shard.end_step()]);
    giver.plan = PlanOf(Settings{*giver.traits.partials->giver, std::move(stretch_of)},
                        [](const Settings& settings, const StepContext& context) {
                          return std::make_unique<PartialsByStretch>(settings, context);
                        });
    giver.plan = Locating(giver.plan, locator);
    giver.traits.scope = StepTraits::Scope::kRecord;
    giver.traits.is_ordered = true;
    giver.traits.gathers = false;
    giver.prefetches = false;
  }
  return steps;
}

}  // namespace sluice
