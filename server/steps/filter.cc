#include "steps/step_builder.h"

namespace sluice {
namespace {

struct FilterSettings {
  ExprPtr where;
  OutputId otherwise;
};

class Filter final : public RecordStep {
 public:
  explicit Filter(const FilterSettings& settings) : settings_(settings) {}

  absl::Status Push(Record input, Output& out) override {
    const Value holds = settings_.where->Test(input.value, out.evaluator());
    if (holds.failed()) return out.Reject(input);
    if (holds.is_true()) return out.Replace(input, input.value);
    return out.Divert(settings_.otherwise, input);
  }

  bool has_kernel() const override { return true; }
  RowBatch::Commit Rehearse(RowBatch& batch, Output& /*out*/) override {
    const Column holds = batch.Test(*settings_.where);
    batch.DropWhere([&](Row row) { return !holds[row].is_true(); }, Fate::kFiltered,
                    settings_.otherwise);
    return nullptr;
  }

 private:
  const FilterSettings& settings_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildFilter(const v1::FilterStep& step, StepBuilder& builder) {
  builder.traits().emits_in_place = true;
  return builder.Plan<Filter>(FilterSettings{builder.Expression(step.where(), "where"),
                                             builder.NamedOutput(step.otherwise())});
}

}  // namespace sluice
