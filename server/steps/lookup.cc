#include <utility>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "steps/step_builder.h"
#include "steps/support/matcher.h"

namespace sluice {
namespace {

struct Settings {
  MatchSettings match;
  ExprPtr value;  // Null for the whole row.
  Path into;
  bool keep = false;
  Value fallback;
};

class Lookup final : public Step {
 public:
  Lookup(const Settings& settings, const StepContext& context)
      : settings_(settings), matcher_(settings.match, context) {}

  absl::Status Start(Output& out) override { return matcher_.Start(out); }

  absl::Status Push(Row row, Output& out) const override {
    Evaluator& evaluator = out.evaluator();
    const auto matches = matcher_.Match(row, out);
    if (!matches) return out.Reject(row);
    Value value = matches->empty() ? Value() : ValueOfRow(matches->front(), evaluator);
    if (value.is_missing()) {
      if (!settings_.keep && settings_.fallback.is_missing())
        return RejectMiss(row, !matches->empty(), out);
      if (matches->empty()) matcher_.WarnOfNearMiss(row, out);
      if (settings_.keep) return out.Replace(row, row.record);
      value = settings_.fallback;
    }
    return out.Replace(row,
                       value.failed() ? value : settings_.into.Write(row.record, value, evaluator));
  }

 private:
  Value ValueOfRow(uint32_t number, Evaluator& evaluator) const {
    const Value row = matcher_.table().Row(number, evaluator);
    return row.failed() || settings_.value == nullptr ? row : settings_.value->Eval(row, evaluator);
  }

  absl::Status RejectMiss(Row row, bool has_row, Output& out) const {
    const std::string table = Code(matcher_.table().name());
    const std::string key = DescribeKey(settings_.match.key, row.record, out.evaluator());
    const std::string difference = has_row ? "" : matcher_.NearMiss(row, out);
    out.evaluator().Fail(
        absl::StrCat(key, ", and ",
                     has_row ? absl::StrCat("its row in the table ", table, " has no ",
                                            Code(settings_.value->code()))
                             : absl::StrCat("the table ", table, " has no row with that key"),
                     difference.empty() ? "; to allow that, set `on_missing: keep` or a `fallback`"
                                        : absl::StrCat(", but one that differs in ", difference)));
    return out.Reject(row);
  }

  const Settings& settings_;
  Matcher matcher_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildLookup(const v1::LookupStep& step, StepBuilder& builder) {
  Settings settings{{step.table(), step.key(), step.table_key(),
                     step.value().empty() ? "$" : step.value(), builder}};
  CompileContext on_row = builder.Context();
  on_row.noun = "matching row";
  if (!step.value().empty()) settings.value = builder.Compile(step.value(), on_row);
  if (builder.Require(!step.into().empty(), "into")) settings.into = builder.Field(step.into());
  settings.keep = step.on_missing() == v1::ON_MISSING_KEEP;
  if (step.has_fallback()) {
    settings.fallback = builder.Constant(step.fallback());
    if (step.on_missing() != v1::ON_MISSING_UNSPECIFIED)
      builder.Refuse("give `on_missing` or `fallback`, not both");
  }
  return PlanOf<Lookup>(std::move(settings));
}

}  // namespace sluice
