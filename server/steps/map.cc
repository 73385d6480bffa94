#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "expr/nodes.h"
#include "record/fields.h"
#include "record/key.h"
#include "steps/step_builder.h"

namespace sluice {
namespace {

// A field that the step expects the records to have.
struct Expected {
  // Reads the field, and notes whether it is there.
  Value Read(Value record, Evaluator& evaluator) const {
    const Value value = path.Read(record, evaluator);
    if (value.is_missing()) {
      evaluator.observations().SawSuspect(probe, evaluator.position(),
                                          [&] { return path.HintForMissing(record); });
    } else {
      evaluator.observations().SawUsual(probe);
    }
    return value;
  }

  Path path;
  size_t probe;
};

struct Settings {
  // The constants, then `set`.
  std::vector<std::pair<Path, ExprPtr>> writes;
  std::vector<std::pair<Expected, Path>> renames;
  std::vector<Expected> keep;
  bool keeps_only_names = true;
  std::vector<Expected> remove;
};

class Map final : public Step {
 public:
  explicit Map(const Settings& settings) : settings_(settings) {}

  absl::Status Push(Row row, Output& out) const override {
    return out.Replace(row, Apply(row.record, out.evaluator()));
  }

 private:
  Value Apply(Value record, Evaluator& evaluator) const {
    for (const auto& [path, expr] : settings_.writes) {
      const Value value = expr->Eval(record, evaluator);
      record = value.failed() ? value : path.Write(record, value, evaluator);
      if (record.failed()) return record;
    }
    for (const auto& [from, to] : settings_.renames) {
      if (!from.Read(record, evaluator).is_missing())
        record = from.path.Move(record, to, evaluator);
      if (record.failed()) return record;
    }
    if (!settings_.keep.empty()) record = Keep(record, evaluator);
    return settings_.remove.empty() || record.failed() ? record : Remove(record, evaluator);
  }

  // Every path means what it did before the first removal, although elements move up.
  Value Remove(Value record, Evaluator& evaluator) const {
    absl::InlinedVector<const Path*, 8> names;
    std::vector<Path> others;
    for (const Expected& field : settings_.remove) {
      const Value value = field.Read(record, evaluator);
      if (value.failed()) return value;
      if (value.is_missing()) continue;
      if (field.path.only_name().is_text()) {
        names.push_back(&field.path);
      } else {
        others.push_back(field.path.Resolved(record, evaluator));
      }
    }
    const auto later = [](const Path& a, const Path& b) {
      return std::ranges::lexicographical_compare(
          b.segments(), a.segments(), [](const auto& x, const auto& y) {
            return x.key.is_text() && y.key.is_text() ? x.key.text() < y.key.text()
                                                      : Compare(x.key, y.key) < 0;
          });
    };
    std::ranges::sort(others, later);
    for (size_t i = 0; i < others.size(); ++i) {
      if (i == 0 || later(others[i - 1], others[i])) record = others[i].Remove(record, evaluator);
    }
    for (const Path* name : names) record = name->Remove(record, evaluator);
    return record;
  }

  Value Keep(Value record, Evaluator& evaluator) const {
    FieldList fields;
    Value nested = Value::Object({}, evaluator.arena());
    for (const Expected& field : settings_.keep) {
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
  const auto expect = [&](const std::string& source, bool needs_hint = false) {
    return Expected{builder.Field(source),
                    builder.AddProbe(
                        {absl::StrCat(Code(source), " is in none of "), "record", "", needs_hint})};
  };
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
      settings.renames.emplace_back(expect(rename.name()), builder.Field(rename.to()));
    }
  }
  std::vector<Path> kept;
  for (const std::string& source : step.keep()) {
    const Path& path = settings.keep.emplace_back(expect(source)).path;
    builder.CheckFits(path, kept, &source);
    kept.push_back(path);
    settings.keeps_only_names = settings.keeps_only_names && path.only_name().is_text();
  }
  for (const std::string& source : step.remove())
    settings.remove.push_back(expect(source, /*needs_hint=*/true));
  return PlanOf<Map>(std::move(settings));
}

}  // namespace sluice
