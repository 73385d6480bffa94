#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "steps/step_builder.h"

namespace sluice {
namespace {

struct PivotSettings {
  std::vector<Path> selects;
  bool selects_only_names = true;
  std::unique_ptr<const JsonPath> parent;  // Null for the record.
  std::optional<Path> target;
  v1::WriteMode write_mode;
  bool wraps;
};

class Pivot final : public RecordStep {
 public:
  explicit Pivot(const PivotSettings& settings) : settings_(settings) {}

  absl::Status Push(Record input, Output& out) override {
    Evaluator& evaluator = out.evaluator();
    ValueList parents = {input.value};
    if (settings_.parent && !settings_.parent->Select(input.value, evaluator, parents))
      return out.Reject(input);
    if (parents.empty())
      out.Warn(absl::StrCat("the `path` ", Code(settings_.parent->code()), " matched nothing"),
               input.position);

    ValueList rows;
    size_t bytes = 0;
    for (const Value parent : parents) {
      const ValueList columns = Columns(parent, input.position, out);
      size_t length = 0;
      for (const Value column : columns) length = std::max(length, column.items().size());
      for (size_t i = 0; i < length; ++i) {
        std::optional<Arena::Scope> scope;
        if (!settings_.target) scope.emplace(out.arena());
        const Value made = MakeRow(columns, i, evaluator);
        bytes += made.json_size();
        if (made.failed() || (settings_.target && !evaluator.Fits(bytes, "pivot")))
          return out.Reject(input);
        if (settings_.target) {
          rows.push_back(made);
        } else {
          RETURN_IF_ERROR(out.Emit({made, input.position}));
        }
      }
    }
    if (settings_.target)
      return out.Replace(input, Write(input.value, *settings_.target, std::move(rows), evaluator));
    out.Count(bytes > 0 ? Fate::kUsed : Fate::kFiltered);
    return absl::OkStatus();
  }

 private:
  ValueList Columns(Value parent, int64_t position, Output& out) const {
    ValueList columns;
    for (const Path& select : settings_.selects) {
      const Value column = columns.emplace_back(select.Read(parent, out.evaluator()));
      if (column.is_array()) continue;
      out.Warn(absl::StrCat(Code(select.code()), " is ", KindPhrase(column.kind()),
                            ", not an array, so it was skipped"),
               position);
    }
    return columns;
  }

  Value MakeRow(const ValueList& columns, size_t index, Evaluator& evaluator) const {
    FieldList fields;
    Value nested = settings_.selects_only_names ? Value() : Value::Object({}, evaluator.arena());
    for (size_t i = 0; i < columns.size() && !nested.failed(); ++i) {
      const Value element = columns[i].At(static_cast<int64_t>(index));
      if (element.is_missing()) continue;
      if (settings_.selects_only_names) {
        fields.push_back({settings_.selects[i].only_name(), element});
      } else {
        nested = settings_.selects[i].Write(nested, element, evaluator);
      }
    }
    return settings_.selects_only_names ? Value::Object(fields, evaluator.arena()) : nested;
  }

  Value Write(Value record, const Path& target, ValueList items, Evaluator& evaluator) const {
    if (settings_.wraps) items = {Value::Array(items, evaluator.arena())};
    if (settings_.write_mode > v1::WRITE_MODE_OVERWRITE) {
      const Value old = target.Read(record, evaluator);
      if (old.failed()) return old;
      if (!old.is_array() && !old.is_missing()) {
        return evaluator.Fail(absl::StrCat("rows can be added only to an array, but ",
                                           Code(target.code()), " is ", Describe(old)));
      }
      items.insert(settings_.write_mode == v1::WRITE_MODE_APPEND ? items.begin() : items.end(),
                   old.items().begin(), old.items().end());
    }
    return target.Write(record, Value::Array(items, evaluator.arena()), evaluator);
  }

  const PivotSettings& settings_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildPivot(const v1::PivotStep& step, StepBuilder& builder) {
  PivotSettings settings{.write_mode = step.write_mode(),
                         .wraps = step.value_kind() == v1::VALUE_KIND_ARRAY};
  builder.Require(!step.select_paths().empty(), "select_paths");
  for (const std::string& source : step.select_paths()) {
    Path select = builder.ParsePath(source);
    if (step.path().empty()) select.AddTo(builder.traits().reads);
    builder.CheckFits(select, settings.selects, &source);
    settings.selects_only_names = settings.selects_only_names && select.only_name().is_text();
    settings.selects.push_back(std::move(select));
  }
  if (!step.path().empty()) settings.parent = builder.Query(step.path(), "path");
  if (step.target_path() != "$") settings.target = builder.OptionalField(step.target_path());
  if (!settings.target && (settings.wraps || settings.write_mode > v1::WRITE_MODE_OVERWRITE)) {
    builder.Refuse(
        "rows that become the records can't be wrapped, appended or prepended; set `target_path`");
  }
  if (settings.target && settings.write_mode > v1::WRITE_MODE_OVERWRITE)
    settings.target->AddTo(builder.traits().reads);
  const auto follow = [&step, has_target = settings.target.has_value()](Flow& flow) {
    const Shape parent =
        step.path().empty() ? flow.record() : flow.Query(step.path(), flow.record());
    for (const std::string& path : step.select_paths())
      flow.Expression(path, parent.is(Kind::kObject) ? parent : Shape());
    flow.Become(has_target ? flow.With(flow.record(), step.target_path(), {}) : Shape());
  };
  settings.target ? builder.ChangeRecords(follow) : builder.MakeRecords(follow);
  return builder.Plan<Pivot>(std::move(settings));
}

}  // namespace sluice
