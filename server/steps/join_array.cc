#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "expr/unreadable.h"
#include "record/packed.h"
#include "record/text_joiner.h"
#include "steps/step_builder.h"

namespace sluice {
namespace {

struct JoinArraySettings {
  ExprPtr value;  // Null for the element.
  ExprPtr array;  // Null for the only one.
  size_t array_probe = 0;
  std::string separator;
  Path into;
  bool across_records = false;
  // That of `into`, if the step has a kernel.
  std::optional<FieldColumn> column;
};

// The text for each record's array.
class Joiner {
 public:
  explicit Joiner(const JoinArraySettings& settings) : settings_(settings) {}

  // Null if there is nothing to join.
  Value TextOf(Value record, Evaluator& evaluator) const {
    const Value array = FindArray(record, evaluator);
    if (array.failed()) return array;
    const Evaluator::Scratch text(evaluator);
    TextJoiner joiner(*text);
    for (const Value element : array.items()) {
      const Arena::Scope scope(evaluator.arena());
      const Value value =
          settings_.value == nullptr ? element : settings_.value->Eval(element, evaluator);
      if (value.failed()) return value;
      if (value.has_unreadable())
        return FailAsUnreadable(
            value, settings_.value == nullptr ? "join_array" : settings_.value->code(), evaluator);
      joiner.Add(value, settings_.separator);
      if (!evaluator.Fits(text->size(), "join_array")) return Value::Error();
    }
    return joiner.started() ? Value::CopyText(text->view(), evaluator.arena()) : Value::Null();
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
    evaluator.observations().See(settings_.array_probe, !found.is_missing());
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

  const JoinArraySettings& settings_;
};

class JoinArray final : public RecordStep {
 public:
  explicit JoinArray(const JoinArraySettings& settings) : settings_(settings), joiner_(settings) {}

  absl::Status Push(Record input, Output& out) override {
    const Value text = TextOf(input.value, out.evaluator());
    if (text.failed()) return out.Reject(input);
    return out.Replace(input, settings_.into.Write(input.value, text, out.evaluator()));
  }

  bool has_kernel() const override { return settings_.column.has_value(); }
  RowBatch::Commit Rehearse(RowBatch& batch, Output& out) override {
    batch.Write(*settings_.column,
                batch.ForEach([&](Row /*row*/) { return TextOf({}, out.evaluator()); }));
    return nullptr;
  }

 private:
  Value TextOf(Value record, Evaluator& evaluator) const {
    const Value text = joiner_.TextOf(record, evaluator);
    return text.is_null() ? Value::PlainText("") : text;
  }

  const JoinArraySettings& settings_;
  Joiner joiner_;
};

// Each record's text is a member of the one group. The state is their size; once that is past the
// limit, no more are kept.
class JoinAcrossRecords final : public KeyedStep {
 public:
  explicit JoinAcrossRecords(const JoinArraySettings& settings)
      : settings_(settings), joiner_(settings) {}

  GroupShape shape() const override {
    return {.state_bytes = sizeof(uint64_t), .has_members = true};
  }

  bool Read(Record record, std::span<const Value> /*key*/, Output& out,
            ValueList& inputs) const override {
    return !inputs.emplace_back(joiner_.TextOf(record.value, out.evaluator())).failed();
  }

  void Add(Group group, Record /*record*/, std::span<const Value> inputs,
           Output& out) const override {
    const Value text = inputs.front();
    if (!text.is_text()) return;
    group.state<uint64_t>() += text.text().size();
    if (group.state<uint64_t>() <= out.evaluator().limits().max_record)
      group.AddMember(text.text(), out.morsel());
  }

  void Merge(Group into, Group other) const override {
    into.state<uint64_t>() += other.state<uint64_t>();
  }

  absl::Status Emit(Group group, std::span<const Value> /*key*/, Members members,
                    Output& out) const override {
    Evaluator& evaluator = out.evaluator();
    if (!evaluator.Fits(group.state<uint64_t>(), "join_array")) return evaluator.aborted();
    const Evaluator::Scratch text(evaluator);
    TextJoiner whole(*text);
    RETURN_IF_ERROR(members([&](absl::string_view part, uint64_t /*morsel*/) {
      whole.Add(Value::PlainText(part), settings_.separator);
      evaluator.Fits(text->size(), "join_array");
      return evaluator.aborted();
    }));
    out.Count(Fate::kUsed, group.size());
    const Value empty = Value::Object({}, out.arena());
    const Value result =
        settings_.into.Write(empty, Value::Text(text->view(), out.arena()), evaluator);
    return result.failed() ? out.RejectAll({empty, group.position()}, 0)
                           : out.Emit({result, group.position()});
  }

  bool keeps_inputs() const override { return true; }

  absl::Status VisitKept(Group group, Members members, Evaluator& evaluator,
                         KeptRecord::Visitor visit) const override {
    if (!evaluator.Fits(group.state<uint64_t>(), "join_array")) return evaluator.aborted();
    return members([&](absl::string_view text, uint64_t morsel) {
      const Arena::Scope scope(evaluator.arena());
      const Evaluator::Scratch packed(evaluator);
      Pack(Value::Text(text, evaluator.arena()), *packed);
      return visit({packed->view(), morsel});
    });
  }

 private:
  const JoinArraySettings& settings_;
  Joiner joiner_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildJoinArray(const v1::JoinArrayStep& step, StepBuilder& builder) {
  JoinArraySettings settings{.separator = step.separator(),
                             .across_records = step.across_records()};
  CompileContext on_element = builder.ContextOn("element");
  on_element.parent_reads = builder.Context().parent_reads;
  if (!step.value().empty()) settings.value = builder.Compile(step.value(), on_element);
  if (!step.array().empty()) settings.array = builder.Expression(step.array(), "array");
  settings.array_probe =
      builder.AddProbe({"found no top-level array in ", "record",
                        "; name a nested one with `array`, or set `across_records`"});
  static const auto* const kUsualName = new std::string("joined_string");
  const std::string& into = step.into().empty() ? *kUsualName : step.into();
  settings.into = builder.Field(into);
  builder.traits().keeps_every_record = true;
  const auto follow = [&step, &into](Flow& flow) {
    const bool is_across = step.across_records();
    flow.Expression(step.value(), step.array().empty() && is_across
                                      ? flow.record()
                                      : flow.Read(step.array()).Element());
    flow.Become(flow.With(is_across ? flow.shapes().ObjectOf({}) : flow.record(), into,
                          Shape::Sure(Kind::kText)));
  };
  step.across_records() ? builder.MakeRecords(follow) : builder.ChangeRecords(follow);
  if (step.array().empty()) builder.traits().reads.AddAll();
  if (!step.array().empty()) settings.column = builder.ColumnOf(settings.into);
  if (!step.across_records()) return builder.Plan<JoinArray>(std::move(settings));
  builder.GroupBy({}, {.always_has_group = true}, /*have_members=*/true);
  return builder.Plan<JoinAcrossRecords>(std::move(settings));
}

}  // namespace sluice
