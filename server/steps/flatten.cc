#include <string>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "record/fields.h"
#include "steps/step_builder.h"
#include "steps/support/lost_fields.h"

namespace sluice {
namespace {

struct Settings {
  std::string separator;
  bool arrays;
};

// The flattening of one record.
class Flattener {
 public:
  Flattener(const Settings& settings, Evaluator& evaluator)
      : settings_(settings), evaluator_(evaluator) {}

  Value Run(Value record) {
    for (const Field& field : record.fields()) {
      name_->Clear();
      name_->Append(field.name.text());
      if (!Add(field.value, field.name)) return Value::Error();
    }
    if (const Field* repeated = FindRepeatedName(fields_)) {
      return evaluator_.Fail(absl::StrCat("two fields would both be called ",
                                          Code(repeated->name.text()),
                                          "; choose another `separator`"));
    }
    return record.Changed(fields_, evaluator_.arena());
  }

 private:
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

  const Settings& settings_;
  Evaluator& evaluator_;
  const Evaluator::Scratch name_{evaluator_};
  FieldList fields_;
  size_t bytes_ = 0;
};

class Flatten final : public RecordStep {
 public:
  explicit Flatten(const Settings& settings) : settings_(settings) {}

  absl::Status Push(Record input, Output& out) const override {
    const Value flat = Flattener(settings_, out.evaluator()).Run(input.value);
    if (input.value.has_unknown_fields() && !flat.failed()) {
      WarnOfLostFields("the messages that were flattened",
                       CountUnknownFields(input.value, out.arena()),
                       CountUnknownFields(flat, out.arena()), input.position, out);
    }
    return out.Replace(input, flat);
  }

 private:
  const Settings& settings_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildFlatten(const v1::FlattenStep& step, StepBuilder& builder) {
  builder.traits().reads.AddAll();
  builder.traits().writes.AddAll();
  builder.traits().makes_new_records = true;
  return builder.Plan<Flatten>(
      Settings{step.has_separator() ? step.separator() : ".", step.arrays()});
}

}  // namespace sluice
