#include <utility>

#include "base/problem.h"
#include "base/status_macros.h"
#include "expr/unreadable.h"
#include "steps/step_builder.h"
#include "steps/support/lost_fields.h"
#include "steps/totals/totals_compiler.h"

namespace sluice {
namespace {

struct TallySettings {
  TotalFields fields;
  Totals totals;
};

class Tally final : public TotalsStep {
 public:
  Tally(const TallySettings& settings, const StepContext& context)
      : TotalsStep(settings.totals, context),
        fields_(settings.fields),
        findings_(context.findings) {}

  absl::Status Emit(Group group, std::span<const Value> /*key*/, Members members,
                    Output& out) const override {
    const Value result = Compute(group, members, out.evaluator())
                             ? fields_.WriteInto(Value::Object({}, out.arena()), out.evaluator())
                             : Value::Error();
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
  const TotalFields& fields_;
  Findings& findings_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildTally(const v1::TallyStep& step, StepBuilder& builder) {
  builder.Require(!step.totals().empty(), "totals");
  for (const v1::NamedExpression& total : step.totals()) {
    if (!total.name().empty()) builder.DeclareTotal(total.name());
  }
  builder.traits().outlasts_arrays = builder.traits().emits_in_place = true;
  builder.traits().keeps_every_record = true;
  builder.ChangeRecords([&step](Flow& flow) {
    Shape totals = flow.shapes().ObjectOf({});
    for (const v1::NamedExpression& total : step.totals())
      totals = flow.With(totals, total.name(),
                         flow.Expression(total.expression(), totals, &flow.record()));
  });
  TotalsCompiler compiler(builder, TotalsCompiler::Reach::kGroup);
  TotalFields fields(step.totals(), {}, compiler);
  TallySettings settings{std::move(fields), compiler.Finish(Gaps::kWarn)};
  builder.GroupBy(
      {}, {.always_has_group = true, .passes_records = true, .is_provisional = builder.is_inner()},
      settings.totals.shape().has_members);
  return builder.Plan<Tally>(std::move(settings));
}

}  // namespace sluice
