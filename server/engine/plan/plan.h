#pragma once

#include <cstddef>
#include <memory>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "base/limits.h"
#include "base/problem.h"
#include "expr/expr.h"
#include "expr/observations.h"
#include "pipeline/source.h"
#include "record/arena.h"
#include "sluice/v1/pipeline.pb.h"
#include "steps/step_builder.h"

namespace sluice {

class TypeChecks;

struct PlannedStep {
  std::string label;   // "2:map", for programs.
  std::string phrase;  // "step 2 (map)", for people.
  std::string operation;
  const v1::Step* message = nullptr;
  StepTraits traits;
  std::shared_ptr<const StepPlan> plan;
  // Its share of Plan::probes.
  size_t first_probe = 0;
  size_t end_probe = 0;
  // The steps inside it.
  std::vector<PlannedStep> inner;

  // The rest is the optimiser's. What it and later steps read of its input, and of its results.
  FieldSet reads = FieldSet::Whole();
  FieldSet later_reads = FieldSet::Whole();
  // How many of its first results the next step wants.
  uint64_t results_wanted = UINT64_MAX;
  // Its key can be read from the pipeline's input.
  bool prefetches = false;
};

// Each step, or its counts, followed by those inside it.
template <typename Step>
std::vector<Step*> WithInner(std::span<Step> steps) {
  std::vector<Step*> all;
  for (Step& step : steps) {
    all.push_back(&step);
    for (Step* inner : WithInner<Step>(step.inner)) all.push_back(inner);
  }
  return all;
}
inline std::vector<const PlannedStep*> WithInnerSteps(std::span<const PlannedStep> steps) {
  return WithInner(steps);
}

struct PlannedTable {
  std::string name;
  // The rows are those written in the pipeline, unless they come `from` another table.
  std::vector<Value> rows;
  std::string from;
  std::vector<PlannedStep> steps;
};

// A compiled pipeline. Immutable, so calls share it.
struct Plan {
  const FieldSet& Projection(bool is_traced) const {
    return is_traced ? traced_projection : projection;
  }

  // The rest points into these three.
  v1::Pipeline pipeline;
  Arena arena;
  Trees trees;

  std::vector<std::string> params;
  std::vector<Value> defaults;
  KeySources hmac_keys;
  std::vector<PlannedStep> steps;
  // What any decoder must give of the main input, without a trace and with one.
  FieldSet projection = FieldSet::Whole();
  FieldSet traced_projection = FieldSet::Whole();
  // With those of tables, and those inside others.
  size_t step_count = 0;
  // Each after those that it needs.
  std::vector<PlannedTable> tables;
  // The tables that it needs and doesn't define.
  std::vector<std::string> outside_tables;
  // Those whose rows some step looks into again and again.
  std::set<std::string> searched_tables;
  // By OutputId. The first is the main output.
  std::vector<std::string> outputs;
  // kNone unless record errors are set aside.
  OutputId rejects = OutputId::kNone;
  std::vector<Probe> probes;
  ColumnNumbers columns;
  ExprList checks;
  // Checks it against protobuf types, and remembers those that fit.
  std::shared_ptr<TypeChecks> type_checks;
  // About how much memory it takes.
  size_t footprint = 0;
};

// Whether the table is read as a whole: by one that the plan derives, or inside a step.
bool IsTableSource(const Plan& plan, const std::string& name);

// Compiles `plan.pipeline` into the rest of `plan`, and returns what is wrong with it. `source` is
// what it was loaded from, or null.
std::vector<Problem> CompilePlan(Plan& plan, const Source* source, const Limits& limits,
                                 script::Pool& scripts);

}  // namespace sluice
