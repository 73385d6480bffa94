#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/wording.h"
#include "steps/step_builder.h"

namespace sluice {
namespace {

struct Condition {
  absl::string_view name;
  ExprPtr test;
};

using Conditions = std::vector<Condition>;

class Validate final : public RecordStep {
 public:
  explicit Validate(const Conditions& conditions) : conditions_(conditions) {}

  absl::Status Push(Record input, Output& out) override {
    Evaluator& evaluator = out.evaluator();
    std::vector<std::string> reasons;
    std::string causes;
    for (const auto& [name, test] : conditions_) {
      const Value holds = test->Test(input.value, evaluator);
      if (holds.is_true()) continue;
      if (!evaluator.aborted().ok()) return out.Reject(input);
      reasons.emplace_back(name);
      if (holds.failed()) absl::StrAppend(&causes, "; for ", Code(name), ", ", evaluator.cause());
      // Other validators have such a keyword.
      if (!holds.failed() && test->code() == "required" &&
          input.value.Find("required").is_missing())
        absl::StrAppend(
            &causes, "; `required` is read as a field, so write a condition such as `id != null`");
    }
    if (reasons.empty()) return out.Replace(input, input.value);

    // The names come first and whole, since a long message is cut at its end.
    const std::string names = absl::StrJoin(reasons, ", ", [](std::string* list, const auto& name) {
      absl::StrAppend(list, "`", Printable(name), "`");
    });
    evaluator.Fail(absl::StrCat("the record fails ", names, causes), std::move(reasons));
    return out.Reject(input);
  }

  bool has_kernel() const override { return true; }
  RowBatch::Commit Rehearse(RowBatch& batch, Output& /*out*/) override {
    for (const Condition& condition : conditions_) {
      const Column holds = batch.Test(*condition.test);
      batch.FlagWhere([&](Row row) { return !holds[row].is_true(); });
    }
    return nullptr;
  }

 private:
  const Conditions& conditions_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildValidate(const v1::ValidateStep& step, StepBuilder& builder) {
  if (step.conditions().empty())
    builder.Refuse("it needs named conditions, as in `validate: {qty is positive: qty > 0}`");
  Conditions conditions;
  absl::flat_hash_set<absl::string_view> seen;
  for (const v1::NamedExpression& condition : step.conditions()) {
    const std::string& name = condition.name().empty() ? condition.expression() : condition.name();
    if (!seen.insert(name).second) builder.Refuse(&name, absl::StrCat(Code(name), " is repeated"));
    conditions.push_back({name, builder.Compile(condition.expression(), builder.Context())});
  }
  builder.traits().emits_in_place = true;
  return builder.Plan<Validate>(std::move(conditions));
}

}  // namespace sluice
