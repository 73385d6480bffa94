#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "record/text_joiner.h"
#include "steps/step_builder.h"

namespace sluice {
namespace {

struct Settings {
  ExprPtr value;  // Null for the element.
  ExprPtr array;  // Null for the only one.
  size_t array_probe = 0;
  std::string separator;
  Path into;
  bool across_records = false;
};

class JoinArray final : public Step {
 public:
  JoinArray(const Settings& settings, const StepContext& context)
      : settings_(settings), charge_(context.resources.budget) {}

  absl::Status Push(Row row, Output& out) const override {
    Evaluator& evaluator = out.evaluator();
    const Value array = FindArray(row.record, evaluator);
    if (array.failed()) return out.Reject(row);
    TextJoiner joiner;
    for (const Value element : array.items()) {
      const Arena::Scope scope(out.arena());
      const Value value =
          settings_.value == nullptr ? element : settings_.value->Eval(element, evaluator);
      if (value.failed()) return out.Reject(row);
      joiner.Add(value, settings_.separator);
      if (!evaluator.Fits(joiner.text().size(), "join_array")) return out.Reject(row);
    }
    if (settings_.across_records)
      return out.Hold({joiner.started() ? "1" : "", joiner.text(), "", row.position});
    return out.Replace(
        row, settings_.into.Write(row.record, Value::Text(joiner.text(), out.arena()), evaluator));
  }

  // The entry's note is its record's text, and its key is empty if that has no parts.
  absl::Status Gather(const Entry& entry, Output& out) override {
    if (position_ == 0) position_ = entry.position;
    if (!entry.key.empty()) whole_.Add(Value::PlainText(entry.note), settings_.separator);
    charge_.Set(whole_.text().capacity());
    out.Count(Fate::kUsed);
    out.evaluator().Fits(whole_.text().size(), "join_array");
    return out.evaluator().aborted();
  }

  absl::Status Finish(Output& out) override {
    if (!settings_.across_records) return absl::OkStatus();
    const Arena::Scope scope(out.arena());
    const Value empty = Value::Object({}, out.arena());
    const Value result =
        settings_.into.Write(empty, Value::Text(whole_.text(), out.arena()), out.evaluator());
    return result.failed() ? out.RejectAll({empty, position_}, 0) : out.Emit({result, position_});
  }

 private:
  // Missing if the record has none.
  Value FindArray(Value record, Evaluator& evaluator) const {
    if (settings_.array != nullptr) {
      const Value array = settings_.array->Eval(record, evaluator);
      if (array.is_array() || array.is_nullish() || array.failed()) return array;
      return evaluator.Fail(
          absl::StrCat("`array` must give an array, but ", settings_.array->Is(array)));
    }
    if (settings_.across_records) return Value::Array({&record, 1}, evaluator.arena());
    Value found;
    for (const Field& field : record.fields()) {
      if (!field.value.is_array()) continue;
      if (!found.is_missing()) return RefuseChoice(record, evaluator);
      found = field.value;
    }
    if (found.is_missing()) {
      evaluator.observations().SawSuspect(settings_.array_probe, evaluator.position(),
                                          [] { return ""; });
    } else {
      evaluator.observations().SawUsual(settings_.array_probe);
    }
    return found;
  }

  static Value RefuseChoice(Value record, Evaluator& evaluator) {
    std::vector<std::string> names;
    for (const Field& field : record.fields()) {
      if (field.value.is_array()) names.emplace_back(field.name.text());
    }
    return evaluator.Fail(absl::StrCat("the record has several arrays, ", CodeList(names),
                                       "; name one with `array`"));
  }

  const Settings& settings_;
  Charge charge_;
  TextJoiner whole_;
  int64_t position_ = 0;
};

}  // namespace

std::unique_ptr<StepPlan> BuildJoinArray(const v1::JoinArrayStep& step, StepBuilder& builder) {
  Settings settings{.separator = step.separator(), .across_records = step.across_records()};
  CompileContext on_element = builder.Context();
  on_element.noun = "element";
  if (!step.value().empty()) settings.value = builder.Compile(step.value(), on_element);
  if (!step.array().empty()) settings.array = builder.Expression(step.array(), "array");
  settings.array_probe = builder.AddProbe(
      {"none of ", "record",
       " has a top-level array; name a nested one with `array`, or set `across_records`"});
  settings.into = builder.OptionalField(step.into())
                      .value_or(Path("joined_string", {{Value::PlainText("joined_string")}}));
  if (step.across_records()) builder.Sequential({}, /*gathers=*/true);
  return PlanOf<JoinArray>(std::move(settings));
}

}  // namespace sluice
