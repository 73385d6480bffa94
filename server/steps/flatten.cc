#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "record/fields.h"
#include "steps/step_builder.h"
#include "steps/support/expected_field.h"
#include "steps/support/lost_fields.h"

namespace sluice {
namespace {

struct FlattenSettings {
  std::string separator;
  bool arrays;
  FieldSet fields;
  std::vector<ExpectedField> expected;
};

// The flattening of one record.
class Flattener {
 public:
  Flattener(const FlattenSettings& settings, Evaluator& evaluator)
      : settings_(settings), evaluator_(evaluator) {}

  Value Run(Value record) {
    for (const Field& field : record.fields()) {
      name_->Clear();
      name_->Append(field.name.text());
      const FieldSet& wanted = settings_.fields.Find(field.name.text());
      const size_t place = fields_.size();
      const Value rest = AddWanted(field.value, wanted, field.name);
      if (rest.failed()) return rest;
      if (!rest.is_missing()) fields_.insert(fields_.begin() + place, {field.name, rest});
    }
    if (const Field* repeated = FindRepeatedName(fields_)) {
      return evaluator_.Fail(absl::StrCat("two fields would both be called ",
                                          Code(repeated->name.text()),
                                          "; choose another `separator`"));
    }
    return record.Changed(fields_, evaluator_.arena());
  }

 private:
  // Adds the parts of `value` that are `wanted`. Returns what is left of it, missing, or a failure.
  Value AddWanted(Value value, const FieldSet& wanted, Value name = {}) {
    if (wanted.is_whole()) return Add(value, name) ? Value() : Value::Error();
    if (wanted.is_empty() || value.fields().empty()) return value;
    name_->Append(settings_.separator);
    const size_t length = name_->size();
    FieldList left;
    for (const Field& field : value.fields()) {
      name_->Truncate(length);
      name_->Append(field.name.text());
      const Value rest = AddWanted(field.value, wanted.Find(field.name.text()));
      if (rest.failed()) return rest;
      if (!rest.is_missing()) left.push_back({field.name, rest});
    }
    return left.empty() ? Value() : value.Changed(left, evaluator_.arena());
  }

  // Adds `value` under `name_`, which at the top level is spelled as `name`.
  bool Add(Value value, Value name = {}) {
    const size_t children = value.fields().size() + (settings_.arrays ? value.items().size() : 0);
    if (children == 0) {
      fields_.push_back(
          {name.is_text() ? name : Value::CopyText(name_->view(), evaluator_.arena()), value});
      bytes_ += name_->size();
      return evaluator_.Fits(bytes_, "flatten");
    }
    name_->Append(settings_.separator);
    const size_t length = name_->size();
    for (size_t i = 0; i < children; ++i) {
      name_->Truncate(length);
      name_->Append(value.is_array() ? absl::AlphaNum(i).Piece() : value.fields()[i].name.text());
      if (!Add(value.is_array() ? value.items()[i] : value.fields()[i].value)) return false;
    }
    return true;
  }

  const FlattenSettings& settings_;
  Evaluator& evaluator_;
  const Evaluator::Scratch name_{evaluator_};
  FieldList fields_;
  size_t bytes_ = 0;
};

class Flatten final : public RecordStep {
 public:
  explicit Flatten(const FlattenSettings& settings) : settings_(settings) {}

  absl::Status Push(Record input, Output& out) override {
    for (const ExpectedField& field : settings_.expected) field.Read(input.value, out.evaluator());
    const Value flat = Flattener(settings_, out.evaluator()).Run(input.value);
    if (input.value.has_unknown_fields() && !flat.failed()) {
      WarnOfLostFields("the messages that were flattened",
                       CountUnknownFields(input.value, out.arena()),
                       CountUnknownFields(flat, out.arena()), input.position, out);
    }
    return out.Replace(input, flat);
  }

 private:
  const FlattenSettings& settings_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildFlatten(const v1::FlattenStep& step, StepBuilder& builder) {
  FlattenSettings settings{step.has_separator() ? step.separator() : ".", step.arrays()};
  if (step.fields().empty()) settings.fields.AddAll();
  for (const std::string& source : step.fields()) {
    const Path& path = settings.expected.emplace_back(source, builder).path;
    if (!std::ranges::all_of(path.segments(), [](const auto& part) { return part.key.is_text(); }))
      builder.Refuse(&source, "a field to flatten is named without an index");
    path.AddTo(settings.fields);
  }
  builder.traits().reads.AddAll();
  builder.MakeRecords();
  builder.traits().emits_in_place = true;
  return builder.Plan<Flatten>(std::move(settings));
}

}  // namespace sluice
