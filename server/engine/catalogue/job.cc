#include "engine/catalogue/job.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "codec/typed/messages.h"
#include "engine/catalogue/plan_summary.h"
#include "engine/catalogue/type_checks.h"
#include "engine/plan/output_formats.h"
#include "record/json/json_parser.h"

namespace sluice {
namespace {

// The parser's own words may quote a parameter.
std::string WhyNotJson(const JsonError& error, const Plan& plan) {
  return plan.hmac_keys.empty() ? error.cause : absl::StrCat("it is wrong at byte ", error.offset);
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
  problems_ = bound.ok() ? plan_->type_checks->Check(types_, job.encoding(), bindings_.enums)
                         : std::vector{ProblemOf(bound)};
}

absl::Status BoundJob::Bind(const v1::Job& job, const Limits& limits, Purpose purpose) {
  const auto refuse = [](const auto&... parts) {
    return Failure(ProblemKind::kPipeline, absl::StrCat(parts...));
  };
  if (!v1::Encoding_IsValid(job.encoding())) return refuse("the job's `encoding` is unknown");
  RETURN_IF_ERROR(CheckOutputFormats(job, *plan_));
  bindings_.params = plan_->defaults;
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
    bindings_.params[declared - names.begin()] = field.value;
  }
  bindings_.secrets = Secrets(plan_->hmac_keys, bindings_.params);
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
  return job.problems().empty() ? Summarize(job.plan(), job.snapshot()) : response;
}

v1::ListPipelinesResponse ListPipelines(Engine& engine) {
  const std::shared_ptr<const Snapshot> snapshot = engine.catalogue().Current();
  v1::ListPipelinesResponse response;
  for (const auto& [name, plan] : snapshot->pipelines) {
    v1::PipelineSummary& summary = *response.add_pipelines();
    summary.set_name(name);
    summary.set_version(plan.version);
    *summary.mutable_plan() = Summarize(*plan.value, *snapshot);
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
