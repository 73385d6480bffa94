#include <algorithm>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "expr/nodes.h"
#include "expr/syntax/parser.h"
#include "record/fields.h"
#include "steps/step_builder.h"
#include "steps/support/expected_field.h"
#include "steps/support/match_editor.h"
#include "steps/support/renames.h"

namespace sluice {
namespace {

// A map that only writes, renames, keeps and removes top-level fields.
struct MapKernel {
  std::vector<FieldColumn> writes;
  std::vector<FieldColumn> removed;
  // For each that is kept, its name before any rename, unless a rename has left it free.
  std::vector<FieldColumn> kept;
  std::vector<std::optional<FieldColumn>> origins;
  // The new names, which a record must lack.
  std::vector<FieldColumn> free;
  // For the fields that it expects.
  std::vector<size_t> probes;
};

struct MapSettings {
  // The constants, then `set`.
  std::vector<std::pair<Path, ExprPtr>> writes;
  Renames renames;
  std::vector<ExpectedField> keep;
  bool keeps_only_names = true;
  MatchEditor remove;
  std::optional<MapKernel> kernel;
};

class Map final : public RecordStep {
 public:
  explicit Map(const MapSettings& settings) : settings_(settings) {}

  absl::Status Push(Record input, Output& out) override {
    const Value record = Apply(input.value, out.evaluator());
    if (settings_.remove.empty() || record.failed()) return out.Replace(input, record);
    return out.Replace(input, settings_.remove.Remove({record, input.position}, out));
  }

  bool has_kernel() const override { return settings_.kernel.has_value(); }
  RowBatch::Commit Rehearse(RowBatch& batch, Output& out) override {
    const MapKernel& kernel = *settings_.kernel;
    for (size_t i = 0; i < kernel.writes.size(); ++i)
      batch.Write(kernel.writes[i], batch.Eval(*settings_.writes[i].second));
    const auto is_retired = [&](size_t probe) { return out.observations().is_retired(probe); };
    if (!std::ranges::all_of(kernel.probes, is_retired))
      batch.FlagWhere([](Row /*row*/) { return true; });
    for (const FieldColumn& field : kernel.removed) batch.Write(field, Column());
    if (kernel.kept.empty()) return nullptr;
    for (const FieldColumn& field : kernel.free)
      batch.FlagWhere([values = batch[field]](Row row) { return !values[row].is_missing(); });
    std::vector<Column> values;
    values.reserve(kernel.origins.size());
    for (const auto& origin : kernel.origins) values.push_back(origin ? batch[*origin] : Column());
    batch.Replace(kernel.kept, values);
    return nullptr;
  }

 private:
  Value Apply(Value record, Evaluator& evaluator) const {
    for (const auto& [path, expr] : settings_.writes) {
      const Value value = expr->Eval(record, evaluator);
      record = value.failed() ? value : path.Write(record, value, evaluator);
      if (record.failed()) return record;
    }
    const Value before = record;
    record = settings_.renames.Apply(record, evaluator);
    if (record.failed()) return record;
    if (before.has_origin() && !record.has_origin())
      record = before.Changed(record.fields(), evaluator.arena());
    return settings_.keep.empty() ? record : Keep(record, evaluator);
  }

  Value Keep(Value record, Evaluator& evaluator) const {
    FieldList fields;
    Value nested = settings_.keeps_only_names ? Value() : Value::Object({}, evaluator.arena());
    for (const ExpectedField& field : settings_.keep) {
      const Value value = field.Read(record, evaluator);
      if (value.is_missing()) continue;
      if (settings_.keeps_only_names) {
        fields.push_back({field.path.only_name(), value});
        continue;
      }
      // Only the record tells whether a number is an index or an object's field.
      nested = field.path.has_only_names()
                   ? field.path.Write(nested, value, evaluator)
                   : field.path.Resolved(record, evaluator).Write(nested, value, evaluator);
      if (nested.failed()) break;
    }
    return settings_.keeps_only_names ? Value::Object(fields, evaluator.arena()) : nested;
  }

  const MapSettings& settings_;
};

std::optional<MapKernel> KernelOf(const MapSettings& settings, StepBuilder& builder) {
  const std::span<const Renames::Rename> renames = settings.renames.all();
  const auto removed = settings.remove.SimpleNames();
  if (!removed || !settings.keeps_only_names ||
      !(settings.keep.empty() ? renames.empty() : removed->empty()))
    return std::nullopt;
  MapKernel kernel;
  for (const auto& [path, probe] : *removed) {
    kernel.removed.push_back(*builder.ColumnOf(*path));
    kernel.probes.push_back(probe);
  }
  for (const auto& [path, expr] : settings.writes) {
    if (!path.only_name().is_text()) return std::nullopt;
    kernel.writes.push_back(*builder.ColumnOf(path));
  }
  // Null for an old name.
  std::map<absl::string_view, const Path*> origins;
  for (const Renames::Rename& rename : renames) {
    const Value from = rename.from.path.only_name();
    const Value to = rename.to.only_name();
    if (!from.is_text() || !to.is_text() || !origins.emplace(from.text(), nullptr).second ||
        !origins.emplace(to.text(), &rename.from.path).second)
      return std::nullopt;
    kernel.free.push_back(*builder.ColumnOf(rename.to));
    kernel.probes.push_back(rename.from.probe);
  }
  for (const ExpectedField& field : settings.keep) {
    const Path* const origin =
        origins.emplace(field.path.only_name().text(), &field.path).first->second;
    kernel.kept.push_back(*builder.ColumnOf(field.path));
    kernel.origins.push_back(origin == nullptr ? std::nullopt : builder.ColumnOf(*origin));
    kernel.probes.push_back(field.probe);
  }
  return kernel;
}

void FollowMap(const v1::MapStep& step, Flow& flow) {
  for (const v1::NamedValue& constant : step.constants())
    flow.Write(constant.name(), flow.Constant(constant.value()));
  for (const v1::NamedExpression& set : step.set())
    flow.Write(set.name(), flow.Read(set.expression()));
  FollowRenames(step.rename(), flow);
  const Shape before = flow.record();
  if (!step.keep().empty()) flow.BecomeObject({});
  for (const std::string& path : step.keep()) flow.Write(path, flow.Expression(path, before));
  for (const std::string& path : step.remove()) flow.ThroughArrays(path, flow.record());
  for (const std::string& path : step.remove())
    flow.IsQuery(path) ? flow.Edit(path) : flow.Remove(path);
}

}  // namespace

std::unique_ptr<StepPlan> BuildMap(const v1::MapStep& step, StepBuilder& builder) {
  MapSettings settings;
  for (const v1::NamedValue& constant : step.constants()) {
    settings.writes.emplace_back(builder.Field(constant.name()),
                                 MakeConstant(constant.name(), builder.Constant(constant.value())));
  }
  for (const v1::NamedExpression& set : step.set()) {
    if (set.name().empty()) {
      builder.Refuse(&set.expression(),
                     "this needs the name of a field to write, as in `net: price * qty`");
    } else {
      settings.writes.emplace_back(
          builder.Field(set.name()),
          builder.CompileValue(set.expression(), "; a fixed text belongs under `constants`"));
    }
  }
  for (const v1::NamedPath& rename : step.rename()) {
    if (rename.name().empty() || rename.to().empty()) {
      builder.Refuse(&rename, "a rename is written `old: new`");
    } else {
      ExpectedField from(rename.name(), builder);
      // Later steps may look into it under its new name.
      from.path.AddTo(builder.traits().reads);
      settings.renames.Add(std::move(from), builder.Field(rename.to()));
    }
  }
  std::vector<Path> kept;
  for (const std::string& source : step.keep()) {
    const Path& path = settings.keep.emplace_back(source, builder).path;
    builder.CheckFits(path, kept, &source);
    kept.push_back(path);
    settings.keeps_only_names = settings.keeps_only_names && path.only_name().is_text();
  }
  for (const std::string& source : step.remove()) {
    if (IsOnlyJsonPath(source)) {
      settings.remove.AddQuery(source, /*may_be_absent=*/true, builder);
    } else {
      settings.remove.AddPath(source, builder);
    }
  }
  builder.traits().emits_in_place = builder.traits().keeps_every_record = true;
  builder.traits().drops_other_fields = !step.keep().empty();
  builder.ChangeRecords([&step](Flow& flow) { FollowMap(step, flow); });
  settings.kernel = KernelOf(settings, builder);
  return builder.Plan<Map>(std::move(settings));
}

}  // namespace sluice
