#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "expr/unreadable.h"
#include "record/fields.h"
#include "record/unicode.h"
#include "steps/step_builder.h"

namespace sluice {
namespace {

struct ReplaceSettings {
  ExprPtr mapping;
  ExprList fields;  // Paths.
  bool ignore_case;
};

// The maps of one record.
class Maps {
 public:
  Maps(Value mapping, Value record, bool ignore_case, Arena& arena)
      : mapping_(mapping), record_(record), ignore_case_(ignore_case), arena_(arena) {}

  // What takes the place of `value` in the field `name`, or missing.
  Value Swap(absl::string_view name, Value value) {
    if (value.is_nullish() || value.is_container()) return {};
    const Value own = mapping_.Find(name);
    const Field* hit = Find(own.is_object() ? own : mapping_, value.text());
    if (hit == nullptr) return {};
    const bool is_another_fields_map = !own.is_object() && hit->value.is_object() &&
                                       record_.FindField(hit->name.text()) != nullptr;
    return is_another_fields_map ? Value() : hit->value;
  }

 private:
  const Field* Find(Value map, absl::string_view text) {
    const Field* exact = map.FindField(text);
    if (exact != nullptr || !ignore_case_) return exact;
    const auto [names, is_new] = lowered_.try_emplace(map.fields().data());
    for (const Field& field : is_new ? map.fields() : std::span<const Field>()) {
      names->second.try_emplace(ToLower(field.name.text(), arena_), &field);
    }
    const auto found = names->second.find(ToLower(text, arena_));
    return found == names->second.end() ? nullptr : found->second;
  }

  Value mapping_;
  Value record_;
  bool ignore_case_;
  Arena& arena_;
  absl::flat_hash_map<const Field*, absl::flat_hash_map<absl::string_view, const Field*>> lowered_;
};

class Replace final : public RecordStep {
 public:
  explicit Replace(const ReplaceSettings& settings) : settings_(settings) {}

  absl::Status Push(Record input, Output& out) override {
    return out.Replace(input, Apply(input.value, out.evaluator()));
  }

 private:
  Value Apply(Value record, Evaluator& evaluator) const {
    const Value mapping = settings_.mapping->Eval(record, evaluator);
    if (mapping.failed()) return mapping;
    if (mapping.is_nullish()) return record;
    if (!mapping.is_object()) {
      return evaluator.Fail(
          absl::StrCat("`mapping` must be an object, but ", settings_.mapping->Is(mapping)));
    }
    Maps maps(mapping, record, settings_.ignore_case, evaluator.arena());
    if (settings_.fields.empty()) {
      // The field that holds the map is no scalar, so it stays.
      FieldList fields(record.fields().begin(), record.fields().end());
      for (Field& field : fields) {
        if (field.value.is_unreadable())
          return FailAsUnreadable(field.value, field.name.text(), evaluator);
        if (const Value swap = maps.Swap(field.name.text(), field.value); !swap.is_missing())
          field.value = swap;
      }
      return record.Changed(fields, evaluator.arena());
    }
    Value result = record;
    for (const ExprPtr& field : settings_.fields) {
      const Value value = field->Eval(record, evaluator);
      if (value.failed()) return value;
      const absl::string_view name = mapping.Find(field->code()).is_object()
                                         ? field->code()
                                         : field->path()->segments().back().key.text();
      if (const Value swap = maps.Swap(name, value); !swap.is_missing())
        result = field->path()->Write(result, swap, evaluator);
      if (result.failed()) break;
    }
    return result;
  }

  const ReplaceSettings& settings_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildReplace(const v1::ReplaceStep& step, StepBuilder& builder) {
  ReplaceSettings settings{builder.Expression(step.mapping(), "mapping"), {}, step.ignore_case()};
  for (const std::string& field : step.fields()) {
    if (!builder.Field(field).is_root())
      settings.fields.push_back(builder.Expression(field, "fields"));
  }
  if (step.fields().empty()) {
    builder.traits().reads.AddAll();
    builder.traits().writes.AddAll();
  }
  builder.ChangeRecords([&step](Flow& flow) {
    flow.Read(step.mapping());
    for (const std::string& path : step.fields()) flow.Read(path);
    for (const std::string& path : step.fields())
      flow.Become(flow.shapes().With(flow.record(), flow.RouteOf(path), {}, std::nullopt));
    if (step.fields().empty()) flow.EditAllValues();
  });
  return builder.Plan<Replace>(std::move(settings));
}

}  // namespace sluice
