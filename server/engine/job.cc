#include "engine/job.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "codec/typed/messages.h"
#include "engine/passes.h"
#include "engine/secrets.h"
#include "engine/type_checks.h"
#include "record/json_parser.h"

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

// The parser's own words may quote a parameter.
std::string WhyNotJson(const JsonError& error, const Plan& plan) {
  return plan.hmac_keys.empty() ? error.cause : absl::StrCat("it is wrong at byte ", error.offset);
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
    secrets.Hide(*summary.add_keys() = std::string(part->code()));
  summary.set_gathers(step.traits.gathers);
  for (const PlannedStep& inner : step.inner) DescribeStep(inner, secrets, *summary.add_steps());
}

v1::CheckResponse Describe(const Plan& plan, const Snapshot& snapshot) {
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
      secrets.Hide(*summary.add_passes() = std::move(pass));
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

}  // namespace

Compiled BoundJob::Compile(Engine& engine, const v1::Job& job) {
  const auto refuse = [](ProblemKind kind, std::string message) {
    return Compiled{nullptr, {{kind, std::move(message)}}};
  };
  if (job.pipeline_case() == v1::Job::PIPELINE_NOT_SET)
    return refuse(ProblemKind::kPipeline, "the job has no pipeline");
  if (job.has_name()) {
    std::vector<std::string> names;
    if (const auto found = snapshot_->pipelines.find(job.name());
        found != snapshot_->pipelines.end()) {
      version_ = found->second.version;
      return {found->second.value};
    }
    for (const auto& [name, plan] : snapshot_->pipelines) names.push_back(name);
    return refuse(ProblemKind::kNotFound,
                  absl::StrCat("the server has no pipeline ", Code(job.name()),
                               Alternatives(job.name(), names)));
  }
  if (engine.limits().named_only)
    return refuse(ProblemKind::kPipeline,
                  "this server runs with --named-only, so a job must name one of its pipelines");
  return job.has_source() ? engine.plans().FromSource(job.source(), job.origin())
                          : engine.plans().FromDefinition(job.definition());
}

BoundJob::BoundJob(Engine& engine, const v1::Job& job, Purpose purpose)
    : snapshot_(engine.catalogue().Current()) {
  Compiled compiled = Compile(engine, job);
  plan_ = std::move(compiled.plan);
  problems_ = std::move(compiled.problems);
  if (!problems_.empty()) return;
  absl::Status bound = Bind(job, engine.limits(), purpose);
  if (bound.ok()) bound = types_.Resolve(job, *plan_, *snapshot_, engine.types());
  if (bound.ok() && job.encoding() == v1::ENCODING_MESSAGES &&
      types_.output_or_input() == nullptr) {
    bound = Failure(
        ProblemKind::kPipeline,
        "the results are to be `messages`, but nothing names their type; set `types.output`");
  }
  problems_ = bound.ok() ? plan_->type_checks->Check(types_, job.encoding(), engine.limits())
                         : std::vector{ProblemOf(bound)};
}

absl::Status BoundJob::Bind(const v1::Job& job, const Limits& limits, Purpose purpose) {
  const auto refuse = [](const auto&... parts) {
    return Failure(ProblemKind::kPipeline, absl::StrCat(parts...));
  };
  if (!v1::Encoding_IsValid(job.encoding())) return refuse("the job's `encoding` is unknown");
  for (const v1::CsvFile& file : job.csv_outputs()) {
    if (std::ranges::count(plan_->outputs, file.name()) == 0)
      return refuse("the job's `csv_outputs` has ", Code(file.name()), ", which is no output");
  }
  params_ = plan_->defaults;
  Value given;
  if (job.has_params()) {
    const absl::StatusOr<Value> record = FromProto(job.params(), arena_);
    if (!record.ok()) return refuse("the job's `params` are wrong: ", record.status().message());
    given = *record;
  } else if (!job.params_json().empty()) {
    JsonParser parser(limits.max_depth);
    given = parser.Parse(job.params_json(), arena_);
    if (!given.is_object()) {
      return refuse("`params_json` must be a JSON object: ",
                    given.failed() ? WhyNotJson(parser.error(), *plan_)
                                   : absl::StrCat("it is ", KindPhrase(given.kind())));
    }
  }
  const std::vector<std::string>& names = plan_->params;
  for (const Field& field : given.fields()) {
    const absl::string_view name = field.name.text();
    const auto declared = std::find(names.begin(), names.end(), name);
    if (declared == names.end()) {
      return refuse("the parameter ", Code(name), " is not declared under `params`",
                    Alternatives(name, names));
    }
    params_[declared - names.begin()] = field.value;
  }
  for (const std::string& name : plan_->pipeline.required_params()) {
    if (purpose == Purpose::kCheck || !given.Find(name).is_nullish()) continue;
    return refuse("the pipeline requires the parameter ", Code(name), ", but the call gives ",
                  given.Find(name).is_null() ? "null" : "none");
  }
  return absl::OkStatus();
}

v1::CheckResponse Check(Engine& engine, const v1::CheckRequest& request) {
  const BoundJob job(engine, request.job(), BoundJob::Purpose::kCheck);
  v1::CheckResponse response;
  for (const Problem& problem : job.problems()) *response.add_problems() = ToProto(problem);
  return job.problems().empty() ? Describe(job.plan(), job.snapshot()) : response;
}

v1::ListPipelinesResponse ListPipelines(Engine& engine) {
  const std::shared_ptr<const Snapshot> snapshot = engine.catalogue().Current();
  v1::ListPipelinesResponse response;
  for (const auto& [name, plan] : snapshot->pipelines) {
    v1::PipelineSummary& summary = *response.add_pipelines();
    summary.set_name(name);
    summary.set_version(plan.version);
    *summary.mutable_plan() = Describe(*plan.value, *snapshot);
  }
  for (const auto& [name, table] : snapshot->tables) {
    v1::TableReport& summary = *response.add_tables();
    summary.set_name(name);
    summary.set_version(table.version);
    summary.set_rows(table.value->size());
  }
  return response;
}

}  // namespace sluice
