#include <utility>

#include "steps/step_builder.h"
#include "steps/support/group_keys.h"
#include "steps/support/totals.h"

namespace sluice {
namespace {

struct Settings {
  GroupKeys keys;
  Totals totals;
};

class Aggregate final : public TotalsStep {
 public:
  Aggregate(const Settings& settings, const StepContext& context)
      : TotalsStep(settings.totals, context), keys_(settings.keys) {}

  absl::Status Emit(Group group, std::span<const Value> key, Members members, Output& out) const override {
    const Value keys = keys_.Build(key, out.evaluator());
    const Value result = WithTotals(keys, group, members, out.evaluator());
    if (result.failed()) return out.RejectAll({keys, group.position()}, group.size());
    out.Count(Fate::kUsed, group.size());
    return out.Emit({result, group.position()});
  }

 private:
  const GroupKeys& keys_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildAggregate(const v1::AggregateStep& step, StepBuilder& builder) {
  builder.Require(!step.totals().empty() || !step.by().empty(), "totals");
  GroupKeys keys(step.by(), /*written=*/true, builder);
  Totals totals(step.totals(), keys.paths(), step.skip_missing() ? Totals::Gaps::kSkip : Totals::Gaps::kFail, builder);
  const bool has_key = !step.by().empty();
  builder.GroupBy(keys.parts(), {.keeps_key = true, .is_sorted = step.sorted() && has_key, .always_has_group = !has_key});
  builder.traits().writes.AddAll();
  builder.traits().makes_new_records = true;
  return builder.Plan<Aggregate>(Settings{std::move(keys), std::move(totals)});
}

}  // namespace sluice
