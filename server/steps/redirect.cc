#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "steps/step_builder.h"

namespace sluice {
namespace {

struct RedirectSettings {
  std::unique_ptr<const JsonPath> to;
  size_t probe;
};

class Redirect final : public RecordStep {
 public:
  explicit Redirect(const RedirectSettings& settings) : settings_(settings) {}

  absl::Status Push(Record input, Output& out) override {
    Evaluator& evaluator = out.evaluator();
    ValueList matches;
    if (!settings_.to->Select(input.value, evaluator, matches)) return out.Reject(input);
    out.observations().See(settings_.probe, !matches.empty(), [&] {
      return settings_.to->ExplainMiss(input.value, evaluator, /*enters_arrays=*/false);
    });
    bool used = false;
    for (const Value& match : matches) {
      if (match.is_null()) continue;
      for (const Value value : match.is_array() ? match.items() : std::span(&match, 1)) {
        const Arena::Scope scope(out.arena());
        const Field wrapped{Value::PlainText("value"), value};
        RETURN_IF_ERROR(
            out.Emit({value.is_object() ? value : Value::Object({&wrapped, 1}, out.arena()),
                      input.position}));
        used = true;
      }
    }
    out.Count(used ? Fate::kUsed : Fate::kFiltered);
    return absl::OkStatus();
  }

 private:
  const RedirectSettings& settings_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildRedirect(const v1::RedirectStep& step, StepBuilder& builder) {
  builder.MakeRecords([&step](Flow& flow) {
    Shape match = flow.Query(step.to(), flow.record());
    if (match.is(Kind::kArray)) match = match.Element();
    flow.Become(match.is(Kind::kObject) || !match.is_known()
                    ? match
                    : flow.shapes().ObjectOf({{"value", match, flow.SiteOf(&step.to())}}));
  });
  return builder.Plan<Redirect>(RedirectSettings{
      builder.Query(step.to(), "to"),
      builder.AddProbe({absl::StrCat(Code(step.to()), " matched nothing in "), "record"})});
}

}  // namespace sluice
