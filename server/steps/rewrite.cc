#include <memory>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "expr/call.h"
#include "expr/unreadable.h"
#include "steps/step_builder.h"
#include "steps/support/match_editor.h"

namespace sluice {
namespace {

struct RewriteSettings {
  MatchEditor editor;
  ExprPtr with;
};

class Rewrite final : public RecordStep {
 public:
  explicit Rewrite(const RewriteSettings& settings) : settings_(settings) {}

  absl::Status Push(Record input, Output& out) override {
    Evaluator& evaluator = out.evaluator();
    const auto rewrite = [&](Value match, MatchEditor::Way way) {
      Value result = AsResult(match, "it", evaluator);
      if (!result.failed())
        result = RunLambda(*settings_.with, match, way.back(), input.value, evaluator);
      if (result.failed()) return MatchEditor::FailAt(way, evaluator.cause(), evaluator);
      result = Spelled(result, evaluator.arena());
      return way.back().is_text() ? result : result.OrNull();
    };
    return out.Replace(input, settings_.editor.Replace(input, rewrite, out));
  }

 private:
  const RewriteSettings& settings_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildRewrite(const v1::RewriteStep& step, StepBuilder& builder) {
  RewriteSettings settings;
  builder.Require(!step.path().empty(), "path");
  for (const std::string& path : step.path())
    settings.editor.AddQuery(path, /*may_be_absent=*/false, builder);
  settings.with = builder.Lambda(step.with(), "with");
  builder.traits().emits_in_place = builder.traits().keeps_every_record = true;
  builder.ChangeRecords([&step](Flow& flow) {
    Shape match;
    for (const std::string& path : step.path()) match = flow.ThroughArrays(path, flow.record());
    flow.Lambda(step.with(), step.path_size() == 1 ? match : Shape(), flow.record());
    for (const std::string& path : step.path()) flow.Edit(path);
  });
  return builder.Plan<Rewrite>(std::move(settings));
}

}  // namespace sluice
