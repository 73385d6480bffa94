#include <utility>
#include <vector>

#include "expr/nodes.h"
#include "record/fields.h"
#include "steps/step_builder.h"
#include "steps/support/expected_field.h"
#include "steps/support/renames.h"

namespace sluice {
namespace {

struct Settings {
  // The constants, then `set`.
  std::vector<std::pair<Path, ExprPtr>> writes;
  Renames renames;
  std::vector<ExpectedField> keep;
  bool keeps_only_names = true;
  std::vector<ExpectedField> remove;
};

class Map final : public RecordStep {
 public:
  explicit Map(const Settings& settings) : settings_(settings) {}

  absl::Status Push(Record input, Output& out) const override {
    return out.Replace(input, Apply(input.value, out.evaluator()));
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
    if (!settings_.keep.empty()) record = Keep(record, evaluator);
    return settings_.remove.empty() || record.failed() ? record : Remove(record, evaluator);
  }

  // Every path means what it did before the first removal, although elements move up.
  Value Remove(Value record, Evaluator& evaluator) const {
    absl::InlinedVector<Value, 8> names;
    std::vector<Path> others;
    for (const ExpectedField& field : settings_.remove) {
      const Value name = field.path.only_name();
      const size_t before = names.size() + others.size();
      if (name.is_text()) {
        if (record.FindField(name.text()) != nullptr) names.push_back(name);
      } else if (!field.path.FindThroughArrays(record, evaluator, others)) {
        return Value::Error();
      }
      field.Observe(names.size() + others.size() > before, record, evaluator);
    }
    record = Path::RemoveAll(others, record, evaluator);
    for (const Value name : names) record = WithField(record, name, {}, evaluator.arena());
    return record;
  }

  Value Keep(Value record, Evaluator& evaluator) const {
    FieldList fields;
    Value nested = settings_.keeps_only_names ? Value() : Value::Object({}, evaluator.arena());
    for (const ExpectedField& field : settings_.keep) {
      const Value value = field.Read(record, evaluator);
      if (value.is_missing()) continue;
      if (settings_.keeps_only_names) {
        fields.push_back({field.path.only_name(), value});
      } else if (nested = field.path.Write(nested, value, evaluator); nested.failed()) {
        break;
      }
    }
    return settings_.keeps_only_names ? Value::Object(fields, evaluator.arena()) : nested;
  }

  const Settings& settings_;
};

ExprPtr CompileValue(const std::string& source, StepBuilder& builder) {
  CompileContext context = builder.Context();
  context.may_be_text = true;
  const bool looks_like_text = source.find_first_of("\"'()[]{}$*/+<>=?") == std::string::npos;
  return builder.Compile(source, context,
                         looks_like_text ? "; a fixed text belongs under `constants`" : "");
}

}  // namespace

std::unique_ptr<StepPlan> BuildMap(const v1::MapStep& step, StepBuilder& builder) {
  Settings settings;
  for (const v1::NamedValue& constant : step.constants()) {
    settings.writes.emplace_back(builder.Field(constant.name()),
                                 MakeConstant(constant.name(), builder.Constant(constant.value())));
  }
  for (const v1::NamedExpression& set : step.set()) {
    if (set.name().empty()) {
      builder.Refuse(&set.expression(),
                     "this needs the name of a field to write, as in `net: price * qty`");
    } else {
      settings.writes.emplace_back(builder.Field(set.name()),
                                   CompileValue(set.expression(), builder));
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
  for (const std::string& source : step.remove())
    settings.remove.emplace_back(source, builder, /*may_be_absent=*/true);
  return builder.Plan<Map>(std::move(settings));
}

}  // namespace sluice
