#include "engine/plan_cache.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "codec/csv/options.h"
#include "engine/type_checks.h"
#include "pipeline/loader.h"

namespace sluice {
namespace {

// About how much memory the plan for a text of that size takes.
size_t Footprint(size_t text_bytes) { return 16 * kKiB + 32 * text_bytes; }

Compiled Failed(const absl::Status& status) { return {nullptr, {ProblemOf(status)}}; }

// CompilePlan(), and then the options that no step looks at.
std::vector<Problem> CompileWhole(Plan& plan, const Source* source, const Limits& limits,
                                  script::Pool& scripts) {
  std::vector<Problem> problems = CompilePlan(plan, source, limits, scripts);
  if (!problems.empty()) return problems;
  for (const auto& [where, fault] : FindFaults(plan.pipeline.csv(), plan.outside_tables)) {
    const std::string message = "csv: " + fault;
    problems.push_back(source == nullptr ? Problem{ProblemKind::kPipeline, message}
                                         : source->ProblemAt(source->Find(where, 0).value_or(0),
                                                             message, ProblemKind::kPipeline));
  }
  return problems;
}

}  // namespace

// `compile` fills in a plan, and returns its problems.
template <typename Compile>
Compiled PlanCache::FindOr(std::string key, Compile compile) {
  {
    const std::lock_guard lock(mutex_);
    if (const auto found = index_.find(key); found != index_.end()) {
      slots_.splice(slots_.begin(), slots_, found->second);
      return {found->second->plan};
    }
  }
  const size_t bytes = Footprint(std::min(key.size(), limits_.max_pipeline));
  if (!memory_.TryTake(bytes)) return Failed(OutOfMemory(memory_));
  const std::shared_ptr<Plan> plan(new Plan, [&memory = memory_](const Plan* done) {
    memory.Release(done->footprint);
    delete done;
  });
  plan->footprint = bytes;
  std::vector<Problem> problems = compile(*plan);
  memory_.Take(plan->footprint - bytes);
  if (!problems.empty()) return {nullptr, std::move(problems)};

  const std::lock_guard lock(mutex_);
  if (index_.contains(key)) return {plan};
  slots_.push_front({std::move(key), plan});
  index_.emplace(slots_.front().key, slots_.begin());
  bytes_ += plan->footprint;
  while (bytes_ > std::min(64 * kMiB, memory_.limit() / 16)) {
    bytes_ -= slots_.back().plan->footprint;
    index_.erase(slots_.back().key);
    slots_.pop_back();
  }
  return {plan};
}

Compiled PlanCache::FromSource(absl::string_view text, absl::string_view origin) {
  // A later check against types names the origin too.
  return FindOr(absl::StrCat("s", origin.size(), ":", origin, text), [&](Plan& plan) {
    const auto source = std::make_shared<Source>(origin.empty() ? "pipeline" : origin, text);
    plan.type_checks = std::make_shared<TypeChecks>(plan.pipeline, source);
    const absl::Status loaded = LoadPipeline(*source, limits_, plan.pipeline);
    return loaded.ok() ? CompileWhole(plan, source.get(), limits_, scripts_)
                       : Failed(loaded).problems;
  });
}

Compiled PlanCache::FromDefinition(const v1::Pipeline& definition) {
  if (definition.ByteSizeLong() > limits_.max_pipeline) return Failed(PipelineTooLarge(limits_));
  return FindOr(absl::StrCat("d", definition.SerializeAsString()), [&](Plan& plan) {
    plan.pipeline = definition;
    plan.type_checks = std::make_shared<TypeChecks>(plan.pipeline, nullptr);
    const absl::Status known = RefuseUnknownFields(definition);
    return known.ok() ? CompileWhole(plan, nullptr, limits_, scripts_) : Failed(known).problems;
  });
}

}  // namespace sluice
