#include <algorithm>
#include <initializer_list>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "steps/step_builder.h"
#include "steps/support/differences.h"
#include "steps/support/matcher.h"
#include "steps/support/table_rows.h"
#include "store/groups/group_cache.h"

namespace sluice {
namespace {

struct IgnoredField {
  Path path;
  size_t probe;
};

struct DiffSettings {
  MatchSettings match;
  FieldSet ignored;
  std::vector<IgnoredField> ignored_fields;
};

class Diff : public OrderedStep {
 public:
  Diff(const DiffSettings& settings, const StepContext& context)
      : settings_(settings),
        matcher_(settings.match, context),
        is_paired_(matcher_.table().size()),
        added_({}, context.resources) {}

  absl::Status Start(Output& out) override {
    RETURN_IF_ERROR(matcher_.Start(out));
    return matcher_.RequireOneRowForEachKey(out);
  }

  void Prefetch(std::span<const Value> records, Output& out) override {
    matcher_.Prefetch(records, out);
  }

  absl::Status Push(Record input, Output& out) override {
    Evaluator& evaluator = out.evaluator();
    const Evaluator::Scratch key(evaluator);
    const TableIndex* index = nullptr;
    const KeyState state = matcher_.ReadKey(input, evaluator, *key, index);
    if (state == KeyState::kFailed) return out.Reject(input);
    if (state == KeyState::kBlank) return RejectKey(input, ", but `diff` needs a key", out);
    TableIndex::Rows rows;
    index->Find(key->view(), rows);
    // Such as the cells `7` and `007`, for the number 7.
    if (rows.size() > 1)
      return RejectKey(input, ", which several rows spell; use `text(…)` of it as `key`", out);
    ASSIGN_OR_RETURN(const bool is_first, rows.empty() ? NoteAdded(key->view()) : Pair(rows[0]));
    if (!is_first) {
      return RejectKey(input, ", as in an earlier record; add to `key`, or `dedupe` first", out);
    }
    if (rows.empty()) {
      matcher_.WarnOfNearMiss(input, out);
      return out.Replace(input, Change("added", {{Name("after"), input.value}}, out));
    }

    Value row = matcher_.table().Row(rows[0], evaluator, FieldSet::Empty());
    const bool is_same_text = row.is_deferred() && input.value.source().format == nullptr &&
                              row.source().bytes == input.value.source().bytes;
    row = is_same_text ? input.value : evaluator.ExpandAll(row);
    ValueList paths;
    if (row.failed() ||
        (!is_same_text && !FindDifferences(row, input.value, settings_.ignored, evaluator, paths)))
      return out.Reject(input);
    ObserveIgnored(row, input.value, evaluator);
    if (paths.empty()) {
      out.Count(Fate::kFiltered);
      return absl::OkStatus();
    }
    return out.Replace(input, Change("changed",
                                     {{Name("fields"), Value::Array(paths, out.arena())},
                                      {Name("before"), row},
                                      {Name("after"), input.value}},
                                     out));
  }

  absl::Status Finish(Output& out) override {
    return EmitRows(
        matcher_.table(), 0, is_paired_.size(), [&](size_t number) { return !is_paired_[number]; },
        [&](Value row) { return Change("removed", {{Name("before"), row}}, out); }, out);
  }

  absl::Status Save(StateWriter& state, Output& /*out*/) override {
    state.WriteFlags(is_paired_);
    RETURN_IF_ERROR(added_.ForEachKey([&](absl::string_view key) {
      state.BeginItem();
      state.WriteBytes(key);
      return state.status();
    }));
    state.EndList();
    return state.status();
  }

  absl::Status Restore(StateReader& state, Output& out) override {
    state.ReadFlags(is_paired_);
    while (state.NextItem()) {
      const Arena::Scope scope(out.arena());
      RETURN_IF_ERROR(NoteAdded(state.ReadBytes()).status());
    }
    return state.status();
  }

 private:
  static Value Name(absl::string_view text) { return Value::PlainText(text); }

  static Value Change(absl::string_view change, std::initializer_list<Field> sides, Output& out) {
    FieldList fields = {{Name("change"), Name(change)}};
    fields.insert(fields.end(), sides);
    return Value::Object(fields, out.arena());
  }

  // An ignored field that neither side ever has is probably misspelled.
  void ObserveIgnored(Value row, Value record, Evaluator& evaluator) const {
    for (const IgnoredField& field : settings_.ignored_fields) {
      if (evaluator.observations().is_retired(field.probe)) continue;
      evaluator.observations().See(
          field.probe, field.path.LeadsThroughArrays(record) || field.path.LeadsThroughArrays(row),
          [&] { return field.path.HintForMissing(record, "", /*enters_arrays=*/true); });
    }
  }

  // These two are false if an earlier record had the key.

  bool Pair(uint32_t row) {
    if (is_paired_[row]) return false;
    is_paired_[row] = true;
    return true;
  }

  absl::StatusOr<bool> NoteAdded(absl::string_view key) {
    RETURN_IF_ERROR(added_.MakeRoom());
    ASSIGN_OR_RETURN(const Group group, added_.FindOrAdd(key));
    return group.size()++ == 0;
  }

  absl::Status RejectKey(Record input, absl::string_view fault, Output& out) const {
    Evaluator& evaluator = out.evaluator();
    const ExprList& key = settings_.match.key;
    std::string hint;
    for (const ExprPtr& part : key) {
      if (hint.empty()) hint = part->HintForMissing(input.value, evaluator);
    }
    evaluator.Fail(absl::StrCat(DescribeKey(key, input.value, evaluator), fault, hint));
    return out.Reject(input);
  }

  const DiffSettings& settings_;
  Matcher matcher_;
  // For each row.
  Vector<bool> is_paired_;
  // The keys that no row has.
  GroupCache added_;
};

void FollowDiff(const v1::DiffStep& step, Flow& flow) {
  const Shape row = FollowMatch({step.table(), step.key()}, flow);
  const Shape record = flow.record();
  const bool has_one_type = row.message != nullptr && row.message == record.message;
  for (const std::string& path : step.ignore())
    flow.ThroughArrays(path, has_one_type ? record : Shape());
  const typing::Site site = flow.SiteOf(&step);
  const Shape text = Shape::Sure(Kind::kText);
  flow.Become(flow.shapes().ObjectOf({{"change", text, site},
                                      {"fields", flow.shapes().ArrayOf(text).Unsure(), site},
                                      {"before", row.Unsure(), site},
                                      {"after", record.Unsure(), site}}));
}

}  // namespace

std::unique_ptr<StepPlan> BuildDiff(const v1::DiffStep& step, StepBuilder& builder) {
  DiffSettings settings{{{.table = step.table(), .key = step.key()}, builder}};
  for (const std::string& source : step.ignore()) {
    const Path path = builder.ParsePath(source);
    if (!std::ranges::all_of(path.segments(),
                             [](const auto& step) { return step.key.is_text(); })) {
      builder.Refuse(&source, absl::StrCat(Code(source),
                                           " has an index, but `ignore` takes only names; where "
                                           "one meets an array, it holds for each element"));
    }
    if (path.is_root()) continue;
    path.AddTo(settings.ignored);
    settings.ignored_fields.push_back(
        {path, builder.AddProbe(AbsenceProbe(source, "compared record", /*needs_hint=*/false))});
  }
  StepTraits& traits = builder.traits();
  traits.scope = StepTraits::Scope::kKeyed;
  traits.prefetch_key = traits.key;
  traits.state = StepTraits::State::kPerKey;
  traits.reads.AddAll();
  traits.skims_tables = true;
  builder.MakeRecords([&step](Flow& flow) { FollowDiff(step, flow); });
  traits.needs_every_record = !step.despite_rejects();
  return builder.Plan<Diff>(std::move(settings));
}

}  // namespace sluice
