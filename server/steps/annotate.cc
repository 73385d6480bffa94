#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/wording.h"
#include "steps/operators/annotate_operator.h"
#include "steps/step_builder.h"
#include "steps/totals/running_totals.h"
#include "steps/totals/totals_compiler.h"
#include "store/row_keys.h"

namespace sluice {
namespace {

struct AnnotateSettings {
  GroupKeys keys;
  TotalFields fields;
  Totals totals;
  RunningPlan running;
};

class AnnotateSoFar : public OrderedStep {
 public:
  AnnotateSoFar(const AnnotateSettings& settings, const StepContext& context)
      : settings_(settings), running_(settings.running, context.resources) {}

  absl::Status Start(Output& out) override {
    return CheckDistances(settings_.totals, out.evaluator());
  }

  absl::Status Push(Record input, Output& out) override {
    if (!Advance(input, out)) return out.Reject(input);
    return out.Replace(input, settings_.fields.WriteInto(input.value, out.evaluator()));
  }

  // What `previous` keeps depends on its distance, which a parameter can give.
  absl::Status Save(StateWriter& state, Output& /*out*/) override {
    for (const TotalCall& call : settings_.totals.calls()) {
      if (call.total->setting == Total::Setting::kDistance)
        state.WriteNumber(SavedDistance(call, state.evaluator()));
    }
    return running_.Save(state);
  }
  absl::Status Restore(StateReader& state, Output& out) override {
    for (const TotalCall& call : settings_.totals.calls()) {
      if (call.total->setting != Total::Setting::kDistance) continue;
      const uint64_t saved = state.ReadNumber();
      if (!state.ok() || saved == SavedDistance(call, state.evaluator())) continue;
      return Failure(ProblemKind::kInput,
                     absl::StrCat("the state was saved when ", Code(call.code), " went back ",
                                  Counted(saved, "record"), ", and that can't change"));
    }
    return running_.Restore(state, out);
  }

 private:
  static uint64_t SavedDistance(const TotalCall& call, Evaluator& evaluator) {
    return std::min(DistanceOf(call, evaluator), StateReader::kMaxCount);
  }

  bool Advance(Record input, Output& out) {
    Evaluator& evaluator = out.evaluator();
    const Evaluator::Scratch key(evaluator);
    ValueList inputs;
    evaluator.totals().resize(settings_.totals.calls().size());
    return AppendKeys(settings_.keys.parts(), input.value, evaluator, *key) != KeyState::kFailed &&
           settings_.totals.Read(input, out, inputs) &&
           running_.Advance(key->view(), inputs.data(), out);
  }

  const AnnotateSettings& settings_;
  RunningTotals running_;
};

bool LooksAhead(const TotalCall& call) { return call.total->covers == Total::Covers::kLater; }
bool LooksBack(const TotalCall& call) { return call.total->covers == Total::Covers::kEarlier; }

}  // namespace

std::unique_ptr<StepPlan> BuildAnnotate(const v1::AnnotateStep& step, StepBuilder& builder) {
  const bool is_running = step.over() == v1::OVER_SO_FAR;
  builder.Require(!step.set().empty(), "set");
  if (step.has_last() && !is_running)
    builder.Refuse("`last` counts back from each record, so it needs `over: so_far`");
  if (step.has_last() && step.last() == 0)
    builder.Refuse("`last` counts the record itself, so it must be 1 or more");
  GroupKeys keys(step.by(), /*written=*/false, builder);
  builder.ScopeBy(keys.parts());
  TotalsCompiler compiler(
      builder, is_running ? TotalsCompiler::Reach::kEarlier : TotalsCompiler::Reach::kAround);
  TotalFields fields(step.set(), compiler);
  Totals totals = compiler.Finish(GapsIf(step.skip_missing()));

  using enum StepTraits::State;
  StepTraits& traits = builder.traits();
  traits.keeps_every_record = true;
  builder.ChangeRecords([&step](Flow& flow) {
    for (const v1::NamedExpression& key : step.by()) flow.Read(key.expression());
    FollowTotals(step.set(), Shape(flow.record()), flow);
  });
  traits.state = keys.parts().empty() ? kBounded : kPerKey;
  if (!is_running || (totals.shape().has_members && !step.has_last())) traits.state = kPerRecord;

  if (is_running) {
    RunningPlan running(
        totals, [](const TotalCall& /*call*/) { return true; },
        step.has_last() ? step.last() : Frame::kEndless);
    return builder.Plan<AnnotateSoFar>(AnnotateSettings{std::move(keys), std::move(fields),
                                                        std::move(totals), std::move(running)});
  }
  RunningPlan back(totals, LooksBack);
  RunningPlan ahead(totals, LooksAhead);
  traits.gathers = true;
  return PlanOf(Annotations{std::move(keys), traits.key, std::move(fields), std::move(totals),
                            std::move(back), std::move(ahead), traits.reads},
                NewAnnotateOperator);
}

}  // namespace sluice
