#include "base/problem.h"
#include "base/status_macros.h"
#include "steps/step_builder.h"
#include "steps/support/totals.h"

namespace sluice {
namespace {

class Tally final : public Step {
 public:
  Tally(const Totals& totals, const StepContext& context)
      : totals_(totals),
        findings_(context.findings),
        charge_(context.resources.budget),
        accumulators_(totals, context.resources) {
    accumulators_.AddGroup();
  }

  absl::Status Push(Row row, Output& out) const override {
    std::string& note = out.NewNote();
    if (!totals_.Digest(row, out, note)) return out.Reject(row);
    return out.Hold({.note = note, .json = row.record.Json(out.arena()), .position = row.position});
  }

  absl::Status Gather(const Entry& entry, Output& out) override {
    RETURN_IF_ERROR(accumulators_.Add(0, entry.note, out.evaluator()));
    charge_.Set(accumulators_.bytes());
    out.Count(Fate::kUsed);
    return out.EmitJson(entry.json, entry.position);
  }

  absl::Status Finish(Output& out) override {
    const Arena::Scope scope(out.arena());
    accumulators_.WarnOfNumericText(out);
    const Value result = accumulators_.Result(0, Value::Object({}, out.arena()), out.evaluator());
    RETURN_IF_ERROR(out.evaluator().aborted());
    if (result.failed()) return Failure(ProblemKind::kRecord, out.evaluator().cause());
    for (const Field& total : result.fields())
      findings_.totals.emplace_back(total.name.text(), total.value.ToJson());
    return absl::OkStatus();
  }

 private:
  const Totals& totals_;
  Findings& findings_;
  Charge charge_;
  Accumulators accumulators_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildTally(const v1::TallyStep& step, StepBuilder& builder) {
  builder.Require(!step.totals().empty(), "totals");
  for (const v1::NamedExpression& total : step.totals()) {
    if (!total.name().empty()) builder.DeclareTotal(total.name());
  }
  builder.Sequential({}, /*gathers=*/false);
  return PlanOf<Tally>(Totals(step.totals(), {}, Totals::Gaps::kWarn, builder));
}

}  // namespace sluice
