#include <memory>
#include <utility>
#include <vector>

#include "steps/step_builder.h"

namespace sluice {
namespace {

struct Branch {
  OutputId output;
  ExprPtr condition;
};

using Branches = std::vector<Branch>;

class Route final : public RecordStep {
 public:
  explicit Route(const Branches& branches) : branches_(branches) {}

  absl::Status Push(Record input, Output& out) override {
    for (const auto& [output, condition] : branches_) {
      const Value holds = condition->Test(input.value, out.evaluator());
      if (holds.failed()) return out.Reject(input);
      if (!holds.is_true()) continue;
      return out.Divert(output, input);
    }
    return out.Replace(input, input.value);
  }

  bool has_kernel() const override { return true; }
  RowBatch::Commit Rehearse(RowBatch& batch, Output& /*out*/) override {
    for (const Branch& branch : branches_) {
      const Column holds = batch.Test(*branch.condition);
      batch.DropWhere([&](Row row) { return holds[row].is_true(); }, Fate::kFiltered,
                      branch.output);
    }
    return nullptr;
  }

 private:
  const Branches& branches_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildRoute(const v1::RouteStep& step, StepBuilder& builder) {
  if (step.outputs().empty())
    builder.Refuse("it needs outputs and their conditions, as in `route: {refunds: total < 0}`");
  Branches branches;
  for (const v1::NamedExpression& output : step.outputs()) {
    if (output.name().empty())
      builder.Refuse(&output, "this needs the name of an output, as in `refunds: total < 0`");
    branches.push_back({builder.NamedOutput(output.name()),
                        builder.Compile(output.expression(), builder.Context())});
  }
  builder.traits().emits_in_place = true;
  return builder.Plan<Route>(std::move(branches));
}

}  // namespace sluice
