#include "engine/plan/plan.h"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "codec/typed/messages.h"
#include "engine/plan/optimizer.h"
#include "expr/secrets.h"
#include "expr/syntax/lexer.h"
#include "pipeline/loader.h"

namespace sluice {
namespace {

using StepMessages = google::protobuf::RepeatedPtrField<v1::Step>;

size_t CountSteps(const StepMessages& steps) {
  size_t count = steps.size();
  for (const v1::Step& step : steps) count += CountSteps(StepsInside(step));
  return count;
}

// Gives a step what follows from one inside it.
void Inherit(const StepTraits& inner, StepTraits& outer) {
  outer.outputs.insert(outer.outputs.end(), inner.outputs.begin(), inner.outputs.end());
  outer.keeps_every_record = outer.keeps_every_record && inner.keeps_every_record;
  // A script has one worker, so the arrays take turns.
  if (inner.has_script || (inner.outlasts_arrays && inner.is_ordered)) outer.is_ordered = true;
  if (inner.outlasts_arrays && inner.scope == StepTraits::Scope::kGlobal) outer.scope = inner.scope;
}

class Planner {
 public:
  Planner(Plan& plan, const Source* source, const Limits& limits, script::Pool& scripts)
      : plan_(plan),
        pipeline_(plan.pipeline),
        source_(source),
        parts_{limits, plan.arena, plan.trees, scripts} {}

  std::vector<Problem> Run() {
    plan_.step_count = CountSteps(pipeline_.steps());
    for (const v1::NamedTable& table : pipeline_.tables())
      plan_.step_count += CountSteps(table.table().steps());
    if (plan_.step_count + pipeline_.tables_size() > parts_.limits.max_steps) {
      return {{ProblemKind::kLimit,
               absl::StrCat("the pipeline has more steps and tables than --max-steps (",
                            parts_.limits.max_steps, ")")}};
    }
    StepBuilder builder(parts_, &pipeline_);
    AddParams(builder);
    for (const v1::NamedTable& table : pipeline_.tables()) {
      if (table.name().empty() || !defined_.emplace(table.name(), &table).second) {
        builder.Refuse(&table, "each table needs a name of its own");
      }
    }
    if (pipeline_.steps().empty())
      builder.Refuse("the pipeline has no `steps`; to pass records on, write `steps: [none]`");
    Collect(&pipeline_);
    for (const v1::NamedTable& table : pipeline_.tables()) NeedTable(table.name());
    plan_.steps = Steps(pipeline_.steps(), "");

    CompileContext context = builder.Context();
    context.fields = &parts_.totals;
    for (const std::string& check : pipeline_.checks())
      plan_.checks.push_back(builder.Compile(check, context));
    Collect(&pipeline_, "checks");

    if (pipeline_.on_error() == v1::ON_ERROR_REJECT) {
      plan_.rejects = static_cast<OutputId>(parts_.outputs.size());
      parts_.outputs.emplace_back("rejects");
    }
    plan_.footprint += parts_.footprint;
    plan_.params = std::move(parts_.params);
    plan_.outputs = std::move(parts_.outputs);
    plan_.columns = std::move(parts_.columns);
    plan_.probes = std::move(parts_.probes);
    plan_.hmac_keys = std::move(parts_.hmac_keys);
    plan_.hmac_keys.may_be_any_text = plan_.hmac_keys.may_be_any_param &&
                                      (!plan_.tables.empty() || !plan_.outside_tables.empty());
    const Secrets secrets(plan_.hmac_keys, plan_.defaults);
    for (Probe& probe : plan_.probes) secrets.HideKnown(probe.before);
    for (Problem& problem : problems_) secrets.HideKnown(problem.message);
    return std::move(problems_);
  }

 private:
  // Gives the problems so far their lines. `around` places those that have no place of their own.
  void Collect(const void* around, absl::string_view phrase = "", absl::string_view label = "") {
    constexpr size_t kMaxProblems = 20;
    for (auto& [where, problem] : std::exchange(parts_.problems, {})) {
      if (problems_.size() == kMaxProblems) return;
      const size_t offset = std::exchange(problem.column, 0);
      problem.message = absl::StrCat(phrase, phrase.empty() ? "" : ": ", problem.message);
      if (source_ != nullptr) {
        const size_t fallback = source_->Find(around, 0).value_or(0);
        problem = source_->ProblemAt(source_->Find(where, offset).value_or(fallback),
                                     problem.message, problem.kind);
      }
      problem.step = std::string(label);
      problems_.push_back(std::move(problem));
    }
  }

  void AddParams(StepBuilder& builder) {
    std::set<absl::string_view> seen;
    for (const v1::NamedValue& param : pipeline_.params()) {
      if (!IsName(param.name()) || !seen.insert(param.name()).second) {
        builder.Refuse(&param,
                       absl::StrCat("a parameter needs a plain name of its own, without `$`, not ",
                                    Code(param.name())));
      }
      parts_.params.push_back(param.name());
      plan_.defaults.push_back(builder.Constant(param.value()));
    }
    for (const std::string& name : pipeline_.required_params()) {
      if (!IsName(name)) {
        builder.Refuse(&name,
                       absl::StrCat("a parameter has a plain name, without `$`, not ", Code(name)));
      }
      if (!seen.insert(name).second) continue;
      parts_.params.push_back(name);
      plan_.defaults.push_back(Value::Null());
    }
  }

  // For steps inside another, `outer` is that one's traits, and `prefix` starts their numbers.
  std::vector<PlannedStep> Steps(const StepMessages& messages, absl::string_view table,
                                 StepTraits* outer = nullptr, absl::string_view prefix = "") {
    std::vector<PlannedStep> steps;
    for (const v1::Step& message : messages) {
      const auto* operation = v1::Step::descriptor()->FindFieldByNumber(message.operation_case());
      const std::string number = absl::StrCat(prefix, steps.size() + 1);
      PlannedStep& step = steps.emplace_back();
      std::tie(step.label, step.phrase) = NameStep(message, number, table);
      if (operation != nullptr) step.operation = operation->name();
      step.message = &message;
      step.first_probe = parts_.probes.size();
      StepBuilder builder(parts_,
                          operation == nullptr
                              ? &message
                              : &v1::Step::GetReflection()->GetMessage(message, operation),
                          outer == nullptr ? nullptr : &outer->reads);
      step.plan = BuildStep(message, builder);
      if (step.plan == nullptr) builder.Refuse("the step has no operation");
      step.end_probe = parts_.probes.size();
      step.traits = builder.Finish();
      // What it keeps ends with the array.
      if (outer != nullptr && !step.traits.outlasts_arrays)
        step.traits.state = StepTraits::State::kNone;
      Collect(&message, step.phrase, step.label);
      for (const std::string* needed : step.traits.tables) {
        NeedTable(*needed);
        if (!step.traits.skims_tables || outer != nullptr) plan_.searched_tables.insert(*needed);
      }
      step.inner = Steps(StepsInside(message), table, &step.traits, number + ".");
      if (outer != nullptr) Inherit(step.traits, *outer);
    }
    return steps;
  }

  // Plans the table, after those that it needs.
  void NeedTable(const std::string& name) {
    const auto found = defined_.find(name);
    if (found == defined_.end()) {
      if (std::ranges::count(plan_.outside_tables, name) == 0) plan_.outside_tables.push_back(name);
      return;
    }
    const v1::Table& table = found->second->table();
    StepBuilder builder(parts_, found->second);
    const std::string phrase = absl::StrCat("table ", Code(name));
    const auto [state, is_new] = planned_.emplace(name, false);
    if (!is_new) {
      if (!state->second) builder.Refuse(&name, "it is derived from itself");
      return Collect(found->second, phrase);
    }
    PlannedTable planned{.name = name, .from = table.from()};
    if (!table.from().empty() && !table.rows().empty())
      builder.Refuse("give `rows` or `from`, not both");
    for (const v1::Record& message : table.rows()) {
      const absl::StatusOr<Value> row = FromProto(message, plan_.arena);
      if (!row.ok()) builder.Refuse(&message, std::string(row.status().message()));
      if (row.ok()) planned.rows.push_back(*row);
    }
    Collect(found->second, phrase);
    if (!table.from().empty()) NeedTable(table.from());
    planned.steps = Steps(table.steps(), name);
    plan_.tables.push_back(std::move(planned));
    state->second = true;
  }

  Plan& plan_;
  const v1::Pipeline& pipeline_;
  const Source* source_;
  PipelineParts parts_;
  std::map<std::string, const v1::NamedTable*> defined_;
  // False while a table's own needs are being planned.
  std::map<std::string, bool> planned_;
  std::vector<Problem> problems_;
};

}  // namespace

bool IsTableSource(const Plan& plan, const std::string& name) {
  const auto read = [&](std::span<const PlannedStep> steps) {
    return std::ranges::any_of(WithInnerSteps(steps), [&](const PlannedStep* step) {
      return std::ranges::any_of(step->traits.tables,
                                 [&](const auto* own) { return *own == name; });
    });
  };
  return std::ranges::any_of(plan.steps, read, &PlannedStep::inner) ||
         std::ranges::any_of(plan.tables, [&](const PlannedTable& table) {
           return table.from == name || read(table.steps);
         });
}

std::vector<Problem> CompilePlan(Plan& plan, const Source* source, const Limits& limits,
                                 script::Pool& scripts) {
  std::vector<Problem> problems = Planner(plan, source, limits, scripts).Run();
  if (problems.empty() && limits.optimizes) Optimize(plan);
  return problems;
}

}  // namespace sluice
