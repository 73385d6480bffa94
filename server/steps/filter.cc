#include "steps/step_builder.h"

namespace sluice {
namespace {

struct Settings {
  ExprPtr where;
  OutputId otherwise;
};

class Filter final : public Step {
 public:
  explicit Filter(const Settings& settings) : settings_(settings) {}

  absl::Status Push(Row row, Output& out) const override {
    const Value holds = settings_.where->Test(row.record, out.evaluator());
    if (holds.failed()) return out.Reject(row);
    if (holds.is_true()) return out.Replace(row, row.record);
    out.Count(Fate::kFiltered);
    return out.EmitTo(settings_.otherwise, row);
  }

 private:
  const Settings& settings_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildFilter(const v1::FilterStep& step, StepBuilder& builder) {
  return PlanOf<Filter>(
      Settings{builder.Expression(step.where(), "where"), builder.NamedOutput(step.otherwise())});
}

}  // namespace sluice
