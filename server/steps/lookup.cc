#include <utility>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "steps/step_builder.h"
#include "steps/support/matcher.h"

namespace sluice {
namespace {

struct LookupSettings {
  MatchSettings match;
  ExprPtr value;  // Null for the whole row.
  Path into;
  bool keep = false;
  Value fallback;
  std::optional<FieldColumn> column;
};

class Lookup final : public RecordStep {
 public:
  Lookup(const LookupSettings& settings, const StepContext& context)
      : settings_(settings), matcher_(settings.match, context) {}

  absl::Status Start(Output& out) override { return matcher_.Start(out); }

  void Prefetch(std::span<const Value> records, Output& out) override {
    matcher_.Prefetch(records, out);
  }

  absl::Status Push(Record input, Output& out) override {
    Evaluator& evaluator = out.evaluator();
    TableIndex::Rows matches;
    if (!matcher_.Match(input, out, matches)) return out.Reject(input);
    Value value = matches.empty() ? Value() : ValueOfRow(matches.front(), evaluator);
    if (value.is_missing()) {
      if (!settings_.keep && settings_.fallback.is_missing())
        return RejectMiss(input, !matches.empty(), out);
      if (matches.empty()) matcher_.WarnOfNearMiss(input, out);
      if (settings_.keep) return out.Replace(input, input.value);
      value = settings_.fallback;
    }
    return out.Replace(
        input, value.failed() ? value : settings_.into.Write(input.value, value, evaluator));
  }

  bool has_kernel() const override { return settings_.column.has_value(); }
  RowBatch::Commit Rehearse(RowBatch& batch, Output& out) override {
    const Column matches = matcher_.MatchAll(batch, out);
    const Column before = batch[*settings_.column];
    batch.Write(*settings_.column, batch.ForEach([&](Row row) {
      const Value value = matches[row].is_missing()
                              ? Value()
                              : ValueOfRow(matches[row].coefficient(), out.evaluator());
      if (!value.is_missing()) return value;
      if (settings_.keep) return before[row].is_missing() ? Value() : Value::Error();
      return settings_.fallback.is_missing() ? Value::Error() : settings_.fallback;
    }));
    return nullptr;
  }

 private:
  Value ValueOfRow(uint32_t number, Evaluator& evaluator) const {
    const Value row = matcher_.table().Row(number, evaluator);
    return row.failed() || settings_.value == nullptr ? row : settings_.value->Eval(row, evaluator);
  }

  absl::Status RejectMiss(Record input, bool has_row, Output& out) const {
    const std::string table = Code(matcher_.table().name());
    const std::string difference = has_row ? "" : matcher_.NearMiss(input, out);
    std::string lack = absl::StrCat("the table ", table, " has no row with that key");
    if (has_row) {
      lack =
          absl::StrCat("its row in the table ", table, " has no ", Code(settings_.value->code()));
    } else if (settings_.match.time != nullptr &&
               (settings_.match.key.empty() || matcher_.HasKeyOf(input, out))) {
      lack = absl::StrCat("the table ", table, " has no row for that time or an earlier one");
    }
    std::string hint = difference.empty()
                           ? "; to allow that, set `on_missing: keep` or a `fallback`"
                           : absl::StrCat(", but one that differs in ", difference);
    if (!matcher_.hint_for_table().empty()) {
      lack = settings_.match.lack;
      hint = matcher_.hint_for_table();
    }
    out.evaluator().Fail(absl::StrCat(matcher_.DescribeRecord(input, out), ", and ", lack, hint));
    return out.Reject(input);
  }

  const LookupSettings& settings_;
  Matcher matcher_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildLookup(const v1::LookupStep& step, StepBuilder& builder) {
  const MatchFields match{step.table(), step.key(), &step.table_key(),
                          step.has_as_of() ? &step.as_of() : nullptr,
                          step.value().empty() ? "$" : step.value()};
  LookupSettings settings{{match, builder}};
  if (!step.value().empty())
    settings.value = builder.Compile(step.value(), builder.ContextOn("matching row"));
  if (builder.Require(!step.into().empty(), "into")) settings.into = builder.Field(step.into());
  settings.column = builder.ColumnOf(settings.into);
  settings.keep = step.on_missing() == v1::ON_MISSING_KEEP;
  if (step.has_fallback()) {
    settings.fallback = builder.Constant(step.fallback());
    if (step.on_missing() != v1::ON_MISSING_UNSPECIFIED)
      builder.Refuse("give `on_missing` or `fallback`, not both");
  }
  builder.traits().emits_in_place = builder.traits().keeps_every_record = true;
  builder.ChangeRecords([&step, match, always = !settings.keep](Flow& flow) {
    const Shape row = FollowMatch(match, flow);
    Shape value = step.value().empty() ? row : flow.Expression(step.value(), row);
    if (step.has_fallback()) value = flow.shapes().Either(value, flow.Constant(step.fallback()));
    flow.Write(step.into(), value, always);
  });
  return builder.Plan<Lookup>(std::move(settings));
}

}  // namespace sluice
