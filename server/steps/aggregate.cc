#include <memory>
#include <optional>
#include <utility>

#include "base/problem.h"
#include "steps/step_builder.h"
#include "steps/support/group_keys.h"
#include "steps/totals/partial_totals.h"
#include "steps/totals/totals_compiler.h"

namespace sluice {
namespace {

struct Parts {
  GroupKeys keys;
  TotalFields fields;
  Totals totals;
  std::optional<PartialTotals> partials;
};
// The step and its two halves share them.
using SharedParts = std::shared_ptr<const Parts>;

class Aggregate : public TotalsStep {
 public:
  Aggregate(const SharedParts& settings, const StepContext& context)
      : TotalsStep(settings->totals, context), parts_(*settings) {}

  absl::Status Emit(Group group, std::span<const Value> key, Members members,
                    Output& out) const override {
    const Value keys = parts_.keys.Build(key, out.evaluator());
    const Value result = Compute(group, members, out.evaluator())
                             ? parts_.fields.WriteInto(keys, out.evaluator())
                             : Value::Error();
    if (result.failed()) return out.RejectAll({keys, group.position()}, group.size());
    out.Count(Fate::kUsed, group.size());
    return out.Emit({result, group.position()});
  }

 protected:
  const PartialTotals& partials() const { return *parts_.partials; }

 private:
  const Parts& parts_;
};

class GivePartials final : public Aggregate {
 public:
  using Aggregate::Aggregate;

  absl::Status Emit(Group group, std::span<const Value> key, Members /*members*/,
                    Output& out) const override {
    out.Count(Fate::kUsed, group.size());
    return out.Emit({partials().Write(group, key, locator(), out.evaluator()), group.position()});
  }
};

class TakePartials final : public Aggregate {
 public:
  using Aggregate::Aggregate;

  bool Read(Record record, std::span<const Value> /*key*/, Output& out,
            ValueList& inputs) const override {
    if (partials().Read(record.value, inputs)) return true;
    out.evaluator().Abort(
        Failure(ProblemKind::kInput, "the record is not one of this step's partial totals"));
    return false;
  }

  bool has_kernel() const override { return false; }

  void Add(Group group, Record /*record*/, std::span<const Value> inputs,
           Output& out) const override {
    partials().Add(group, inputs, out);
  }
};

}  // namespace

std::unique_ptr<StepPlan> BuildAggregate(const v1::AggregateStep& step, StepBuilder& builder) {
  builder.Require(!step.totals().empty() || !step.by().empty(), "totals");
  GroupKeys keys(step.by(), /*written=*/true, builder, step.has_window());
  TotalsCompiler compiler(builder, TotalsCompiler::Reach::kGroup);
  TotalFields fields(step.totals(), keys.paths(), compiler);
  const std::shared_ptr<Parts> parts(
      new Parts{std::move(keys), std::move(fields), compiler.Finish(GapsIf(step.skip_missing()))});
  const bool has_key = !step.by().empty();
  const Grouping grouping{.keeps_key = true,
                          .is_sorted = step.sorted() && has_key,
                          .always_has_group = !has_key,
                          .window = builder.Window(step)};
  const bool has_members = parts->totals.shape().has_members;
  if (!grouping.is_sorted && !grouping.window && !has_members) {
    const ExprList& partial_key = parts->partials.emplace(parts->keys.parts(), parts->totals).key();
    const auto halves = std::make_shared<StepTraits::Partials>();
    builder.GroupBy(parts->keys.parts(), {.keeps_key = true}, has_members);
    halves->giver = builder.Plan<GivePartials>(SharedParts(parts));
    builder.GroupBy(partial_key, grouping, has_members);
    halves->taker = builder.Plan<TakePartials>(SharedParts(parts));
    halves->key = PartsOf(partial_key);
    builder.traits().partials = halves;
  }
  builder.GroupBy(parts->keys.parts(), grouping, has_members);
  builder.traits().keeps_every_record = true;
  builder.MakeRecords([&step](Flow& flow) {
    const Shape record = flow.record();
    FollowKeys(step.by(), step.has_window() ? &step.window() : nullptr, flow);
    FollowTotals(step.totals(), record, flow);
  });
  return builder.Plan<Aggregate>(SharedParts(parts));
}

}  // namespace sluice
