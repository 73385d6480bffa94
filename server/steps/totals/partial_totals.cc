#include "steps/totals/partial_totals.h"

#include <algorithm>
#include <memory>

#include "absl/strings/str_cat.h"
#include "record/fields.h"

namespace sluice {
namespace {

// Missing if there is no such field, which PartialTotals::Read() then refuses.
class FieldAt final : public Expr {
 public:
  FieldAt(absl::string_view code, size_t index) : Expr(code), index_(index) {}

  Value Compute(Value record, Evaluator& /*evaluator*/) const override {
    return index_ < record.fields().size() ? record.fields()[index_].value : Value();
  }

 private:
  size_t index_;
};

}  // namespace

PartialTotals::PartialTotals(const ExprList& key, const Totals& totals)
    : totals_(totals), names_{"records"} {
  for (const ExprPtr& part : key) {
    names_.push_back(absl::StrCat("k", key_.size()));
    key_.push_back(std::make_unique<FieldAt>(part->code(), names_.size() - 1));
  }
  size_t values = 0;
  for (const Totals::Part& total : totals.parts()) values += total.accumulator->partial_size();
  for (size_t i = 0; i < values; ++i) names_.push_back(absl::StrCat("t", i));
}

Value PartialTotals::Write(Group group, std::span<const Value> key, const Locator& locator,
                           Evaluator& evaluator) const {
  ValueList values = {CountAsValue(group.size())};
  values.insert(values.end(), key.begin(), key.end());
  for (const Totals::Part& total : totals_.parts())
    total.accumulator->WritePartial(group, locator, evaluator, values);
  FieldList fields;
  for (const Value value : values)
    fields.push_back({Value::PlainText(names_[fields.size()]), Spelled(value, evaluator.arena())});
  return Value::Object(fields, evaluator.arena());
}

bool PartialTotals::Read(Value record, ValueList& inputs) const {
  const std::span<const Field> fields = record.fields();
  const auto name = [](const Field& field) { return field.name.text(); };
  if (!std::ranges::equal(fields, names_, {}, name) || ToCount(fields[0].value).value_or(0) == 0)
    return false;
  inputs.push_back(fields[0].value);
  for (const Field& field : fields.subspan(1 + key_.size())) inputs.push_back(field.value);
  const Value* partial = inputs.data() + 1;
  return std::ranges::all_of(totals_.parts(), [&](const Totals::Part& total) {
    const Accumulator& accumulator = *total.accumulator;
    return accumulator.IsPartial(std::exchange(partial, partial + accumulator.partial_size()));
  });
}

void PartialTotals::Add(Group group, std::span<const Value> inputs, Output& out) const {
  const Value* partial = inputs.data() + 1;
  for (const Totals::Part& total : totals_.parts()) {
    total.accumulator->AddPartial(group, partial, out);
    partial += total.accumulator->partial_size();
  }
  group.size() += ToCount(inputs[0]).value_or(1) - 1;
}

}  // namespace sluice
