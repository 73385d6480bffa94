#include "engine/catalogue/plan_cache.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "codec/codec.h"
#include "engine/catalogue/type_checks.h"
#include "engine/plan/footprint.h"
#include "pipeline/loader.h"

namespace sluice {
namespace {

Compiled Failed(const absl::Status& status) { return {nullptr, {ProblemOf(status)}}; }

absl::Status NoRoomToCompile(const Quota& memory) {
  return Failure(
      ProblemKind::kLimit,
      absl::StrCat("compiling the pipeline would take more than is left of --memory (",
                   FormatSize(memory.limit()), "); send large data as a table or a parameter"));
}

// Adds to what the plan has taken of `memory`.
absl::Status Take(size_t bytes, Quota& memory, Plan& plan) {
  if ((bytes > kSmallHolding && !memory.HasRoomForMuch(bytes)) || !memory.TryTake(bytes)) {
    return NoRoomToCompile(memory);
  }
  plan.footprint += bytes;
  return absl::OkStatus();
}

absl::Status Load(Source& source, const Limits& limits, Quota& memory, v1::Pipeline& pipeline) {
  const Budget budget(memory, SIZE_MAX);
  const Budget::Scope scope(budget);
  absl::Status loaded;
  const absl::Status room = CatchOutOfMemory([&] {
    loaded = LoadPipeline(source, limits, pipeline);
    return absl::OkStatus();
  });
  return room.ok() ? loaded : NoRoomToCompile(memory);
}

// CompilePlan(), and then the options that no step looks at.
std::vector<Problem> CompileWhole(Plan& plan, const Source* source, const Limits& limits,
                                  Quota& memory, script::Pool& scripts) {
  const size_t taken = plan.footprint;
  std::vector<Problem> problems = CompilePlan(plan, source, limits, scripts);
  memory.Take(plan.footprint - taken);
  if (!problems.empty()) return problems;
  for (const auto& [where, message] : FaultsInOptions(plan.pipeline, plan.outside_tables)) {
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
  const std::shared_ptr<Plan> plan(new Plan, [&memory = memory_](const Plan* done) {
    memory.Release(done->footprint);
    delete done;
  });
  // The key, the text and the way back to it.
  const absl::Status room =
      Take(16 * kKiB + 8 * std::min(key.size(), limits_.max_pipeline), memory_, *plan);
  if (!room.ok()) return Failed(room);
  std::vector<Problem> problems = compile(*plan);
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
    plan.type_checks = std::make_shared<TypeChecks>(plan, source);
    absl::Status loaded = Load(*source, limits_, memory_, plan.pipeline);
    if (loaded.ok()) loaded = Take(FootprintOf(plan.pipeline), memory_, plan);
    return loaded.ok() ? CompileWhole(plan, source.get(), limits_, memory_, scripts_)
                       : Failed(loaded).problems;
  });
}

Compiled PlanCache::FromDefinition(const v1::Pipeline& definition) {
  if (definition.ByteSizeLong() > limits_.max_pipeline) return Failed(PipelineTooLarge(limits_));
  return FindOr(absl::StrCat("d", definition.SerializeAsString()), [&](Plan& plan) {
    absl::Status fits = RefuseUnknownFields(definition);
    if (fits.ok()) fits = Take(FootprintOf(definition), memory_, plan);
    if (!fits.ok()) return Failed(fits).problems;
    plan.pipeline = definition;
    plan.type_checks = std::make_shared<TypeChecks>(plan, nullptr);
    return CompileWhole(plan, nullptr, limits_, memory_, scripts_);
  });
}

}  // namespace sluice
