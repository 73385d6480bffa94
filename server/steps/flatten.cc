#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "record/fields.h"
#include "steps/step_builder.h"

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
      name_ = std::string(field.name.text());
      if (!Add(field.value, field.name)) return Value::Error();
    }
    absl::flat_hash_set<absl::string_view> names(fields_.size());
    for (const Field& field : fields_) {
      if (names.insert(field.name.text()).second) continue;
      return evaluator_.Fail(absl::StrCat("two fields would both be called ",
                                          Code(field.name.text()), "; choose another `separator`"));
    }
    return Value::Object(fields_, evaluator_.arena());
  }

 private:
  // Adds `value` under `name_`, which at the top level is spelled as `name`.
  bool Add(Value value, Value name = {}) {
    const size_t children = value.fields().size() + (settings_.arrays ? value.items().size() : 0);
    if (children == 0) {
      fields_.push_back(
          {name.is_text() ? name : Value::CopyText(name_, evaluator_.arena()), value});
      bytes_ += name_.size();
      return evaluator_.Fits(bytes_, "flatten");
    }
    const size_t length = name_.size();
    for (size_t i = 0; i < children; ++i) {
      name_.resize(length);
      if (value.is_array()) {
        absl::StrAppend(&name_, settings_.separator, i);
      } else {
        absl::StrAppend(&name_, settings_.separator, value.fields()[i].name.text());
      }
      if (!Add(value.is_array() ? value.items()[i] : value.fields()[i].value)) return false;
    }
    return true;
  }

  const Settings& settings_;
  Evaluator& evaluator_;
  std::string name_;
  FieldList fields_;
  size_t bytes_ = 0;
};

class Flatten final : public Step {
 public:
  explicit Flatten(const Settings& settings) : settings_(settings) {}

  absl::Status Push(Row row, Output& out) const override {
    return out.Replace(row, Flattener(settings_, out.evaluator()).Run(row.record));
  }

 private:
  const Settings& settings_;
};

}  // namespace

std::unique_ptr<StepPlan> BuildFlatten(const v1::FlattenStep& step, StepBuilder& /*builder*/) {
  return PlanOf<Flatten>(Settings{step.has_separator() ? step.separator() : ".", step.arrays()});
}

}  // namespace sluice
