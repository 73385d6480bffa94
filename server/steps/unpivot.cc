#include <algorithm>
#include <array>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "record/fields.h"
#include "steps/step_builder.h"
#include "steps/support/expected_field.h"

namespace sluice {
namespace {

struct UnpivotSettings {
  // Those that become records, or else those that don't.
  std::vector<ExpectedField> listed;
  absl::flat_hash_set<absl::string_view> names;
  bool lists_kept = false;
  Path name_into;
  Path value_into;
};

class Unpivot final : public RecordStep {
 public:
  explicit Unpivot(const UnpivotSettings& settings) : settings_(settings) {}

  absl::Status Push(Record input, Output& out) override {
    Evaluator& evaluator = out.evaluator();
    FieldList kept;
    FieldList turned;
    for (const Field& field : input.value.fields()) {
      if (IsListed(field.name.text()) == settings_.lists_kept) {
        kept.push_back(field);
      } else if (settings_.lists_kept) {
        turned.push_back(field);
      }
    }
    for (const ExpectedField& field : settings_.listed) {
      const Value value = field.Read(input.value, evaluator);
      if (!settings_.lists_kept && !value.is_missing())
        turned.push_back({field.path.only_name(), value});
    }
    if (turned.empty()) {
      out.Count(Fate::kFiltered);
      return absl::OkStatus();
    }
    const Value rest = input.value.Changed(kept, out.arena());
    if (!IsFree(settings_.name_into, "name_into", rest, evaluator) ||
        !IsFree(settings_.value_into, "value_into", rest, evaluator))
      return out.Reject(input);
    for (const Field& field : turned) {
      const Arena::Scope scope(out.arena());
      // The writes don't depend on the field, so if they fail, they do for the first.
      const Value result = With(rest, field, evaluator);
      if (result.failed()) return out.Reject(input);
      RETURN_IF_ERROR(out.Emit({result, input.position}));
    }
    out.Count(Fate::kUsed);
    return absl::OkStatus();
  }

 private:
  bool IsListed(absl::string_view name) const {
    constexpr size_t kFew = 8;
    if (settings_.listed.size() > kFew) return settings_.names.contains(name);
    return std::ranges::any_of(settings_.listed, [&](const ExpectedField& field) {
      return SameBytes(field.path.segments()[0].key.text(), name);
    });
  }

  static bool IsFree(const Path& path, absl::string_view setting, Value rest,
                     Evaluator& evaluator) {
    const Value name = path.only_name();
    const Value occupant = name.is_text() ? rest.Find(name.text()) : path.Read(rest, evaluator);
    if (!occupant.is_missing() && !occupant.failed()) {
      evaluator.Fail(absl::StrCat("the record has a field ", Code(path.code()),
                                  " already; choose another with ", Code(setting)));
    }
    return occupant.is_missing();
  }

  Value With(Value rest, const Field& field, Evaluator& evaluator) const {
    const std::array<Field, 2> added = {{{settings_.name_into.only_name(), field.name},
                                         {settings_.value_into.only_name(), field.value}}};
    if (added[0].name.is_text() && added[1].name.is_text())
      return rest.Extended(added, evaluator.arena());
    const Value named = settings_.name_into.Write(rest, field.name, evaluator);
    return named.failed() ? named : settings_.value_into.Write(named, field.value, evaluator);
  }

  const UnpivotSettings& settings_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildUnpivot(const v1::UnpivotStep& step, StepBuilder& builder) {
  static const auto* const kName = new std::string("name");
  static const auto* const kValue = new std::string("value");
  if (!step.fields().empty() && !step.keep().empty())
    builder.Refuse("give `fields` or `keep`, not both: each leaves the rest to the other");
  const std::string& name_into = step.name_into().empty() ? *kName : step.name_into();
  const std::string& value_into = step.value_into().empty() ? *kValue : step.value_into();
  UnpivotSettings settings{.lists_kept = step.fields().empty(),
                           .name_into = builder.Field(name_into),
                           .value_into = builder.Field(value_into)};
  if (!settings.name_into.is_root() && !settings.value_into.is_root() &&
      settings.name_into.Overlaps(settings.value_into))
    builder.Refuse("`name_into` and `value_into` must be different fields");
  StepTraits& traits = builder.traits();
  for (const std::string& source : settings.lists_kept ? step.keep() : step.fields()) {
    const Path& path = settings.listed.emplace_back(source, builder).path;
    // Later steps may look into it under its new name.
    path.AddTo(traits.reads);
    if (path.is_root()) continue;
    if (!path.only_name().is_text()) {
      builder.Refuse(&source, absl::StrCat(Code(source),
                                           " is not at the top of the record; `flatten` it first"));
    } else if (!settings.names.insert(path.only_name().text()).second) {
      builder.Refuse(&source, absl::StrCat(Code(source), " is repeated"));
    }
  }
  if (settings.lists_kept) {
    traits.reads.AddAll();
    traits.writes.AddAll();
  }
  builder.ChangeRecords([&step, &name_into, &value_into](Flow& flow) {
    Shape rest = step.fields().empty() ? flow.shapes().ObjectOf({}) : flow.record();
    for (const std::string& path : step.keep()) rest = flow.With(rest, path, flow.Read(path));
    std::optional<Shape> value;
    for (const std::string& path : step.fields()) {
      const Shape field = flow.Read(path);
      value = value ? flow.shapes().Either(*value, field) : field;
      rest = flow.Without(rest, path);
    }
    rest = flow.With(rest, name_into, Shape::Sure(Kind::kText));
    flow.Become(flow.With(rest, value_into, value.value_or(Shape()).Unsure()));
  });
  return builder.Plan<Unpivot>(std::move(settings));
}

}  // namespace sluice
