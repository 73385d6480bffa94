#include "engine/catalogue/plan_summary.h"

#include <algorithm>
#include <span>
#include <string>
#include <utility>

#include "engine/plan/optimizer.h"
#include "expr/secrets.h"

namespace sluice {
namespace {

v1::Scope ToProto(StepTraits::Scope scope) {
  switch (scope) {
    case StepTraits::Scope::kRecord:
      return v1::SCOPE_RECORD;
    case StepTraits::Scope::kKeyed:
      return v1::SCOPE_KEYED;
    case StepTraits::Scope::kCounted:
      return v1::SCOPE_COUNTED;
    case StepTraits::Scope::kRanged:
      return v1::SCOPE_RANGED;
    case StepTraits::Scope::kGlobal:
      break;
  }
  return v1::SCOPE_GLOBAL;
}

v1::StepState StateOf(const PlannedStep& step) {
  if (step.results_wanted != UINT64_MAX) return v1::STEP_STATE_BOUNDED;
  return static_cast<v1::StepState>(v1::STEP_STATE_NONE + static_cast<int>(step.traits.state));
}

// What stands for a secret default. Only its kind is true.
v1::Value StandIn(Value secret) {
  v1::Value value;
  if (secret.is_null()) {
    value.set_null_value(google::protobuf::NULL_VALUE);
  } else if (secret.is_object()) {
    value.mutable_record_value();
  } else if (secret.is_array()) {
    value.mutable_list_value();
  } else if (secret.is_number()) {
    value.set_int_value(0);
  } else if (secret.is_bool()) {
    value.set_bool_value(false);
  } else {
    value.set_string_value(std::string(Secrets::kStandIn));
  }
  return value;
}

void DescribeParams(const Plan& plan, v1::CheckResponse& response) {
  *response.mutable_params() = plan.pipeline.params();
  *response.mutable_required_params() = plan.pipeline.required_params();
  for (int i = 0; i < std::ssize(plan.params); ++i) {
    const bool is_declared = i < plan.pipeline.params_size();
    if (!is_declared) response.add_params()->set_name(plan.params[i]);
    if (plan.hmac_keys.HasParam(i)) response.add_secret_params(plan.params[i]);
    if (!is_declared || plan.hmac_keys.HasParam(i))
      *response.mutable_params(i)->mutable_value() = StandIn(plan.defaults[i]);
  }
}

void DescribeStep(const PlannedStep& step, const Secrets& secrets, v1::StepSummary& summary) {
  summary.set_step(step.label);
  summary.set_scope(ToProto(step.traits.scope));
  for (const Expr* part : step.traits.key)
    secrets.HideKnown(*summary.add_keys() = std::string(part->code()));
  summary.set_gathers(step.traits.gathers);
  summary.set_state(StateOf(step));
  for (const PlannedStep& inner : step.inner) DescribeStep(inner, secrets, *summary.add_steps());
}

}  // namespace

v1::CheckResponse Summarize(const Plan& plan, const Snapshot& snapshot) {
  v1::CheckResponse response;
  for (const std::string& table : plan.outside_tables) {
    if (snapshot.tables.contains(table)) continue;
    response.add_tables(table);
    if (IsTableSource(plan, table)) response.add_table_sources(table);
  }
  response.mutable_outputs()->Assign(plan.outputs.begin() + 1, plan.outputs.end());
  response.set_description(plan.pipeline.description());
  DescribeParams(plan, response);
  const Secrets secrets(plan.hmac_keys, plan.defaults);
  for (const PlannedStep& step : plan.steps) {
    v1::StepSummary& summary = *response.add_steps();
    DescribeStep(step, secrets, summary);
    summary.set_has_partials(step.traits.partials != nullptr);
    for (std::string& pass : DescribePasses(plan.steps, &step - plan.steps.data()))
      secrets.HideKnown(*summary.add_passes() = std::move(pass));
    for (const std::string* table : step.traits.tables) {
      if (std::ranges::count(response.tables(), *table) > 0 && !IsTableSource(plan, *table)) {
        summary.set_table(*table);
      } else if (summary.scope() == v1::SCOPE_KEYED) {
        // Every shard would have all its rows.
        summary.set_scope(v1::SCOPE_GLOBAL);
      }
    }
  }
  return response;
}

}  // namespace sluice
