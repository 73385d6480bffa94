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
#include "steps/support/table_rows.h"

namespace sluice {
namespace {

using Matches = std::span<const uint32_t>;

struct JoinSettings {
  MatchSettings match;
  RowMerger merger;
  v1::JoinKind kind;
  OutputId unmatched;
  std::optional<size_t> probe;
  bool expects_one;
  // The two sides' times have one name, and would clash.
  bool leaves_out_time;
  // That of `into`.
  std::optional<FieldColumn> column;
};

class Join final : public RecordStep {
 public:
  Join(const JoinSettings& settings, const StepContext& context)
      : settings_(settings),
        matcher_(settings.match, context),
        paired_(settings.kind == v1::JOIN_KIND_FULL ? matcher_.table().size() : 0) {
    StepTraits::Key left_out = PartsOf(settings.match.table_key);
    if (settings.leaves_out_time) left_out.push_back(settings.match.table_time.get());
    for (const Expr* part : left_out) {
      const Path* path = part->path();
      if (settings.merger.into() || path == nullptr || path->is_root() ||
          !path->segments().back().key.is_text())
        continue;
      if (path->only_name().is_text()) {
        key_names_.push_back(path->only_name());
      } else {
        nested_keys_.push_back(path);
      }
    }
  }

  absl::Status Start(Output& out) override {
    RETURN_IF_ERROR(matcher_.Start(out));
    // Lanes keep the columns that they were first told of.
    if (std::exchange(has_started_, true) || !IsPairing() || settings_.merger.into() ||
        !nested_keys_.empty() || matcher_.table().size() == 0)
      return absl::OkStatus();
    const Arena::Scope scope(out.arena());
    usual_row_ = settings_.merger.UsualRowLike(RowAt(0, out.evaluator()), key_names_);
    return out.evaluator().aborted();
  }

  void Prefetch(std::span<const Value> records, Output& out) override {
    matcher_.Prefetch(records, out);
  }

  absl::Status Push(Record input, Output& out) override {
    TableIndex::Rows matches;
    if (!matcher_.Match(input, out, matches)) return out.Reject(input);
    if (settings_.expects_one && matches.size() > 1) return RejectRepeat(input, matches, out);
    if (matches.empty()) matcher_.WarnOfNearMiss(input, out);
    if (settings_.probe)
      out.observations().See(*settings_.probe, !matches.empty(),
                             [&] { return matcher_.ShowBothSides(input, out); });
    switch (settings_.kind) {
      case v1::JOIN_KIND_NEST:
        return out.Replace(input, Nest(input.value, matches, out.evaluator()));
      case v1::JOIN_KIND_SEMI:
        return matches.empty() ? Drop(input, out) : out.Replace(input, input.value);
      case v1::JOIN_KIND_ANTI:
        return matches.empty() ? out.Replace(input, input.value) : Drop(input, out);
      case v1::JOIN_KIND_LEFT:
      case v1::JOIN_KIND_FULL:
        return matches.empty() ? out.Replace(input, input.value) : EmitPairs(input, matches, out);
      default:
        return matches.empty() ? Drop(input, out) : EmitPairs(input, matches, out);
    }
  }

  bool has_kernel() const override {
    return settings_.kind == v1::JOIN_KIND_SEMI || settings_.kind == v1::JOIN_KIND_ANTI ||
           (settings_.column && IsPairing()) || !usual_row_.fields.empty();
  }
  std::span<const std::string> late_fields() const override { return usual_row_.written; }
  RowBatch::Commit Rehearse(RowBatch& batch, Output& out) override {
    const Column matches = matcher_.MatchAll(batch, out);
    if (settings_.probe && !out.observations().is_retired(*settings_.probe))
      batch.FlagWhere([](Row /*row*/) { return true; });
    if (settings_.kind != v1::JOIN_KIND_LEFT) {
      batch.DropWhere([&, drops_matches = settings_.kind == v1::JOIN_KIND_ANTI](
                          Row row) { return matches[row].is_missing() != drops_matches; },
                      Fate::kUnmatched, settings_.unmatched);
    }
    if (!IsPairing()) return nullptr;
    const Column before = settings_.column ? batch[*settings_.column] : Column();
    const Column rows = batch.ForEach([&](Row row) {
      if (!matches[row].is_missing()) return RowAt(matches[row].coefficient(), out.evaluator());
      return before[row].is_missing() ? Value() : Value::Error();
    });
    settings_.column ? batch.Write(*settings_.column, rows)
                     : RowMerger::MergeAll(usual_row_, rows, batch);
    return nullptr;
  }

  absl::Status Finish(Output& out) override {
    const auto alone = [&](Value row) {
      return settings_.merger.Merge(Value::Object({}, out.arena()), row, out.evaluator());
    };
    return EmitRows(
        matcher_.table(), 0, paired_.size(), [&](size_t number) { return !paired_[number]; }, alone,
        out);
  }

  absl::Status Save(StateWriter& state, Output& /*out*/) override {
    state.WriteFlags(paired_);
    return state.status();
  }

  absl::Status Restore(StateReader& state, Output& /*out*/) override {
    state.ReadFlags(paired_);
    return state.status();
  }

 private:
  // Whether a record's results are its pairs, and nothing more need be kept.
  bool IsPairing() const { return settings_.kind <= v1::JOIN_KIND_LEFT; }

  absl::Status Drop(Record input, Output& out) const {
    out.Count(Fate::kUnmatched);
    return out.EmitTo(settings_.unmatched, input);
  }

  absl::Status RejectRepeat(Record input, Matches matches, Output& out) const {
    out.evaluator().Fail(absl::StrCat(
        DescribeKey(settings_.match.key, input.value, out.evaluator()), ", and the table ",
        Code(matcher_.table().name()), " has ", Counted(matches.size(), "row"),
        " with that key, but `expect` is `one`; derive a table without repeats by `dedupe`"));
    return out.Reject(input);
  }

  Value RowAt(uint32_t number, Evaluator& evaluator) const {
    return evaluator.Proceed() ? matcher_.table().Row(number, evaluator) : Value::Error();
  }

  Value Pair(Value record, Value row, Evaluator& evaluator) const {
    for (const Path* path : nested_keys_) row = row.failed() ? row : path->Prune(row, evaluator);
    return row.failed() ? row : settings_.merger.Merge(record, row, evaluator, key_names_);
  }

  absl::Status EmitPairs(Record input, Matches matches, Output& out) const {
    // A record is rejected whole, so none of its pairs may go out before all are known to be good.
    for (const uint32_t number : matches.size() > 1 ? matches : Matches()) {
      const Arena::Scope scope(out.arena());
      if (Pair(input.value, RowAt(number, out.evaluator()), out.evaluator()).failed())
        return out.Reject(input);
    }
    for (const uint32_t number : matches) {
      const Arena::Scope scope(out.arena());
      const Value row = RowAt(number, out.evaluator());
      const Value pair = Pair(input.value, row, out.evaluator());
      if (pair.failed()) return out.Reject(input);
      settings_.merger.WarnOfLoss(input, row, pair, out);
      if (!paired_.empty()) paired_[number].store(true, std::memory_order_relaxed);
      RETURN_IF_ERROR(out.Emit({pair, input.position}));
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

  const JoinSettings& settings_;
  Matcher matcher_;
  // The fields of a row that are its key, which a pair leaves out.
  std::vector<Value> key_names_;
  std::vector<const Path*> nested_keys_;
  bool has_started_ = false;
  RowMerger::UsualRow usual_row_;
  // For a full join: whether each row went into a pair.
  mutable Vector<std::atomic<bool>> paired_;
};

MatchFields MatchOf(const v1::JoinStep& step) {
  return {step.table(), step.key(), &step.table_key(), step.has_as_of() ? &step.as_of() : nullptr};
}

void FollowJoin(const v1::JoinStep& step, Flow& flow) {
  Shape row = FollowMatch(MatchOf(step), flow);
  flow.Output(step.unmatched());
  const v1::JoinKind kind = step.kind();
  if (kind == v1::JOIN_KIND_SEMI || kind == v1::JOIN_KIND_ANTI) return flow.Become(flow.record());
  if (kind == v1::JOIN_KIND_NEST)
    return flow.Become(flow.With(flow.record(), step.into(), flow.shapes().ArrayOf(row)));
  const bool is_full = kind == v1::JOIN_KIND_FULL;
  // A pair lacks the row's key, but a row that a full join gives alone has it.
  for (const std::string& key : step.table_key().empty() ? step.key() : step.table_key()) {
    const auto route = flow.RouteOf(key);
    if (!step.into().empty() || !route.front()) continue;
    row = route.size() == 1 && !is_full
              ? flow.Without(row, key)
              : flow.shapes().With(row, typing::Route(route).first(1), {}, std::nullopt);
  }
  FollowMerge(step.table(), step.into(), step.on_clash(), row, /*always_has_record=*/!is_full,
              /*always_has_row=*/!is_full && kind != v1::JOIN_KIND_LEFT, flow);
}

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
  if (kind == v1::JOIN_KIND_FULL) {
    builder.traits().scope = StepTraits::Scope::kKeyed;
    builder.traits().state = StepTraits::State::kBounded;
  }
  std::optional<size_t> probe;
  if (kind != v1::JOIN_KIND_ANTI && step.unmatched().empty()) {
    const std::string none = absl::StrCat("no row of ", Code(step.table()), " matched ");
    probe = builder.AddProbe({.before = none + "any of ", .noun = "record", .before_one = none});
  }
  builder.traits().keeps_every_record = kind > v1::JOIN_KIND_INNER && !only_tests;
  builder.ChangeRecords([&step](Flow& flow) { FollowJoin(step, flow); });
  const v1::AsOf& as_of = step.as_of();
  const bool leaves_out_time = step.has_as_of() && step.on_clash() <= v1::ON_CLASH_ERROR &&
                               (as_of.table_time().empty() || as_of.table_time() == as_of.time());
  JoinSettings settings{{MatchOf(step), builder},
                        {step.table(), step.into(), step.on_clash(), builder},
                        kind,
                        builder.NamedOutput(step.unmatched()),
                        probe,
                        step.expect() == v1::EXPECT_ONE,
                        leaves_out_time};
  if (settings.merger.into()) settings.column = builder.ColumnOf(*settings.merger.into());
  return builder.Plan<Join>(std::move(settings));
}

}  // namespace sluice
