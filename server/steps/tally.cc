#include "base/problem.h"
#include "base/status_macros.h"
#include "expr/unreadable.h"
#include "steps/step_builder.h"
#include "steps/support/lost_fields.h"
#include "steps/support/totals.h"

namespace sluice {
namespace {

class Tally final : public TotalsStep {
 public:
  Tally(const Totals& totals, const StepContext& context)
      : TotalsStep(totals, context), findings_(context.findings) {}

  absl::Status Emit(Group group, std::span<const Value> /*key*/, Members members,
                    Output& out) const override {
    const Value result =
        WithTotals(Value::Object({}, out.arena()), group, members, out.evaluator());
    RETURN_IF_ERROR(out.evaluator().aborted());
    if (result.failed()) return Failure(ProblemKind::kRecord, out.evaluator().cause());
    for (const Field& total : result.fields()) {
      if (ReadInFull(total.value, total.name.text(), out.evaluator()).failed())
        return Failure(ProblemKind::kRecord, out.evaluator().cause());
      findings_.totals.emplace_back(total.name.text(), total.value.ToJson());
    }
    WarnOfLostFields("the messages in the totals", CountUnknownFields(result, out.arena()), 0, 0,
                     out);
    return absl::OkStatus();
  }

 private:
  Findings& findings_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildTally(const v1::TallyStep& step, StepBuilder& builder) {
  builder.Require(!step.totals().empty(), "totals");
  for (const v1::NamedExpression& total : step.totals()) {
    if (!total.name().empty()) builder.DeclareTotal(total.name());
  }
  builder.GroupBy(
      {}, {.always_has_group = true, .passes_records = true, .is_provisional = builder.is_inner()});
  builder.traits().outlasts_arrays = builder.traits().emits_in_place = true;
  return builder.Plan<Tally>(Totals(step.totals(), {}, Totals::Gaps::kWarn, builder));
}

}  // namespace sluice
