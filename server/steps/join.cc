#include <atomic>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "record/fields.h"
#include "steps/step_builder.h"
#include "steps/support/matcher.h"
#include "steps/support/row_merger.h"

namespace sluice {
namespace {

using Matches = std::span<const uint32_t>;

struct Settings {
  MatchSettings match;
  RowMerger merger;
  v1::JoinKind kind;
  OutputId unmatched;
  std::optional<size_t> probe;
};

class Join final : public Step {
 public:
  Join(const Settings& settings, const StepContext& context)
      : settings_(settings),
        matcher_(settings.match, context),
        paired_(settings.kind == v1::JOIN_KIND_FULL ? matcher_.table().size() : 0) {}

  absl::Status Start(Output& out) override { return matcher_.Start(out); }

  absl::Status Push(Row row, Output& out) const override {
    const std::optional<Matches> matches = matcher_.Match(row, out);
    if (!matches) return out.Reject(row);
    if (matches->empty()) matcher_.WarnOfNearMiss(row, out);
    if (settings_.probe && !matches->empty())
      out.evaluator().observations().SawUsual(*settings_.probe);
    if (settings_.probe && matches->empty()) {
      out.evaluator().observations().SawSuspect(*settings_.probe, row.position,
                                                [&] { return matcher_.ShowBothSides(row, out); });
    }
    switch (settings_.kind) {
      case v1::JOIN_KIND_NEST:
        return out.Replace(row, Nest(row.record, *matches, out.evaluator()));
      case v1::JOIN_KIND_SEMI:
        return matches->empty() ? Drop(row, out) : out.Replace(row, row.record);
      case v1::JOIN_KIND_ANTI:
        return matches->empty() ? out.Replace(row, row.record) : Drop(row, out);
      case v1::JOIN_KIND_LEFT:
      case v1::JOIN_KIND_FULL:
        return matches->empty() ? out.Replace(row, row.record) : EmitPairs(row, *matches, out);
      default:
        return matches->empty() ? Drop(row, out) : EmitPairs(row, *matches, out);
    }
  }

  absl::Status Finish(Output& out) override {
    for (size_t i = 0; i < paired_.size(); ++i) {
      if (paired_[i].load(std::memory_order_relaxed)) continue;
      const Arena::Scope scope(out.arena());
      const Value row = matcher_.table().Row(i, out.evaluator());
      const Value alone = row.failed() ? row
                                       : settings_.merger.Merge(Value::Object({}, out.arena()), row,
                                                                out.evaluator());
      if (alone.failed()) return matcher_.table().FailureOnRow(i, out.evaluator());
      RETURN_IF_ERROR(out.Emit({alone, -static_cast<int64_t>(i + 1)}));
    }
    return absl::OkStatus();
  }

 private:
  absl::Status Drop(Row row, Output& out) const {
    out.Count(Fate::kUnmatched);
    return out.EmitTo(settings_.unmatched, row);
  }

  Value Pair(Value record, uint32_t number, Evaluator& evaluator) const {
    Value row = evaluator.Proceed() ? matcher_.table().Row(number, evaluator) : Value::Error();
    for (const ExprPtr& part : settings_.match.table_key) {
      const Path* path = part->path();
      if (row.failed() || settings_.merger.into() || path == nullptr || path->is_root()) continue;
      if (path->segments().back().key.is_text()) row = path->Prune(row, evaluator);
    }
    return row.failed() ? row : settings_.merger.Merge(record, row, evaluator);
  }

  absl::Status EmitPairs(Row row, Matches matches, Output& out) const {
    // A record is rejected whole, so none of its pairs may go out before all are known to be good.
    for (const uint32_t number : matches.size() > 1 ? matches : Matches()) {
      const Arena::Scope scope(out.arena());
      if (Pair(row.record, number, out.evaluator()).failed()) return out.Reject(row);
    }
    for (const uint32_t number : matches) {
      const Arena::Scope scope(out.arena());
      const Value pair = Pair(row.record, number, out.evaluator());
      if (pair.failed()) return out.Reject(row);
      if (!paired_.empty()) paired_[number].store(true, std::memory_order_relaxed);
      RETURN_IF_ERROR(out.Emit({pair, row.position}));
    }
    out.Count(Fate::kUsed);
    return absl::OkStatus();
  }

  Value Nest(Value record, Matches matches, Evaluator& evaluator) const {
    ValueList rows;
    size_t bytes = 0;
    for (const uint32_t number : matches) {
      rows.push_back(matcher_.table().Row(number, evaluator));
      bytes += rows.back().json_size();
      if (rows.back().failed() || !evaluator.Fits(bytes, "kind: nest")) return Value::Error();
    }
    return settings_.merger.Merge(record, Value::Array(rows, evaluator.arena()), evaluator);
  }

  const Settings& settings_;
  Matcher matcher_;
  // For a full join: whether each row went into a pair.
  mutable std::vector<std::atomic<bool>> paired_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildJoin(const v1::JoinStep& step, StepBuilder& builder) {
  const v1::JoinKind kind = step.kind();
  const bool only_tests = kind == v1::JOIN_KIND_SEMI || kind == v1::JOIN_KIND_ANTI;
  if (kind == v1::JOIN_KIND_NEST) builder.Require(!step.into().empty(), "into");
  if (only_tests && (!step.into().empty() || step.on_clash() != v1::ON_CLASH_UNSPECIFIED)) {
    builder.Refuse(
        "a `semi` or `anti` join adds nothing to a record, so it takes no `into` or `on_clash`");
  }
  if (!step.unmatched().empty() && !only_tests && kind > v1::JOIN_KIND_INNER) {
    builder.Refuse(&step.unmatched(),
                   "this kind of join drops no record, so `unmatched` would stay empty");
  }
  if (kind == v1::JOIN_KIND_FULL) builder.traits().scope = StepTraits::Scope::kKeyed;
  std::optional<size_t> probe;
  if (kind != v1::JOIN_KIND_ANTI && step.unmatched().empty()) {
    probe = builder.AddProbe(
        {absl::StrCat("no row of ", Code(step.table()), " matched any of "), "record"});
  }
  return PlanOf<Join>(Settings{{step.table(), step.key(), step.table_key(), "", builder},
                               {step.table(), step.into(), step.on_clash(), builder},
                               kind,
                               builder.NamedOutput(step.unmatched()),
                               probe});
}

}  // namespace sluice
