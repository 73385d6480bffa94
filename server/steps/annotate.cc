#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "steps/operators/annotate_operator.h"
#include "steps/step_builder.h"
#include "steps/support/key_columns.h"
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
      : settings_(settings),
        resources_(context.resources),
        running_(settings.running, context.resources) {}

  absl::Status Start(Output& out) override {
    return CheckDistances(settings_.totals, out.evaluator());
  }

  absl::Status Push(Record input, Output& out) override {
    if (!Advance(input, out)) return out.Reject(input);
    return out.Replace(input, settings_.fields.WriteInto(input.value, out.evaluator()));
  }

  bool has_kernel() const override { return !settings_.fields.flat_columns().empty(); }
  RowBatch::Commit Rehearse(RowBatch& batch, Output& out) override {
    KeyColumns keys(PartsOf(settings_.keys.parts()), {}, batch);
    std::vector<Column> ranks;
    std::vector<Column> inputs = settings_.totals.ReadAll(batch, ranks);
    std::vector<Value*> results;
    for (const FieldColumn& field : settings_.fields.flat_columns())
      results.push_back(batch.WriteLater(field));
    return [=, this, keys = std::move(keys), &batch, &out](Rows rows) {
      return AdvanceAll(rows, keys, inputs, results, batch, out);
    };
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

  absl::Status AdvanceAll(Rows rows, const KeyColumns& keys, std::span<const Column> columns,
                          std::span<Value* const> results, RowBatch& batch, Output& out) {
    const Budget::Scope budget(resources_.budget);
    Evaluator& evaluator = out.evaluator();
    const Arena::Scope scope(evaluator.arena());
    ValueList inputs(columns.size());
    size_t passed = 0;
    for (size_t i = 0; i < rows.size(); ++i) {
      const Row row = rows[i];
      for (size_t input = 0; input < inputs.size(); ++input) inputs[input] = columns[input][row];
      if (i == passed) evaluator.totals().resize(settings_.totals.calls().size());
      out.observations().set_position(batch.PositionOf(row));
      const bool has_totals = running_.Advance(keys[row], inputs.data(), out);
      if (has_totals && Keep(row, results, batch)) [[likely]]
        continue;
      // The totals last only until the next record, and later steps use the same evaluator.
      const Record input{batch.OriginalAt(row), batch.PositionOf(row)};
      const Value result =
          has_totals ? settings_.fields.WriteInto(input.value, evaluator) : Value::Error();
      RecordError error = evaluator.error();
      const absl::Status aborted = evaluator.aborted();
      evaluator.ForgetAbort();
      RETURN_IF_ERROR(batch.PassOn(rows.subspan(passed, i - passed)));
      passed = i + 1;
      if (result.failed())
        aborted.ok() ? evaluator.Fail(std::move(error.cause), std::move(error.reasons))
                     : evaluator.Abort(aborted);
      RETURN_IF_ERROR(out.Replace(input, result));
    }
    return batch.PassOn(rows.subspan(passed));
  }

  // Puts the fields' values into the row. False if that won't do.
  bool Keep(Row row, std::span<Value* const> results, RowBatch& batch) const {
    Evaluator& evaluator = batch.evaluator();
    const Evaluator::Rehearsal rehearsal(evaluator, batch.columns());
    for (size_t i = 0; i < results.size(); ++i) {
      const Value value =
          evaluator.OnRow(row, [&] { return settings_.fields.FlatValue(i, evaluator); });
      if (!(value.is_number() || value.is_null() || value.is_bool()) || !value.is_bare())
        return false;
      // Its spelling may lie in the key's group, which changes.
      const Value kept = value.is_number() && !value.is_binary()
                             ? Value::Number(evaluator.arena().Copy(value.text()))
                             : Spelled(value, evaluator.arena());
      if (!batch.Fits(kept)) return false;
      results[i][row] = kept;
    }
    return true;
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
  const Resources resources_;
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
  std::vector<FieldColumn> viewed;
  for (const std::string& name : traits.reads.names()) {
    if (!fields.flat_columns().empty()) break;
    viewed.push_back(builder.ColumnNamed(name));
  }
  return PlanOf(Annotations{std::move(keys), traits.key, std::move(fields), std::move(totals),
                            std::move(back), std::move(ahead), traits.reads, std::move(viewed)},
                NewAnnotateOperator);
}

}  // namespace sluice
