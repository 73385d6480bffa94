#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "expr/nodes.h"
#include "steps/step_builder.h"

namespace sluice {
namespace {

using Shapes = google::protobuf::RepeatedPtrField<v1::NamedShape>;

struct SelectSettings {
  ExprPtr shape;
  // Its top-level fields.
  std::vector<FieldColumn> fields;
  std::vector<const Expr*> values;
};

class Select final : public RecordStep {
 public:
  explicit Select(const SelectSettings& settings) : settings_(settings) {}

  absl::Status Push(Record input, Output& out) override {
    return out.Replace(input, settings_.shape->Compute(input.value, out.evaluator()));
  }

  bool has_kernel() const override { return true; }
  RowBatch::Commit Rehearse(RowBatch& batch, Output& /*out*/) override {
    std::vector<Column> values;
    values.reserve(settings_.values.size());
    for (const Expr* value : settings_.values) values.push_back(batch.Eval(*value));
    batch.Replace(settings_.fields, values);
    return nullptr;
  }

 private:
  const SelectSettings& settings_;
};

// `settings` is null unless these are the top-level fields.
ExprPtr ObjectOfShapes(const Shapes& fields, StepBuilder& builder,
                       SelectSettings* settings = nullptr);

ExprPtr ValueOfShape(const v1::NamedShape& shape, StepBuilder& builder) {
  if (!shape.expression().empty() + !shape.fields().empty() + !shape.items().empty() != 1) {
    builder.Refuse(&shape, "this needs one expression, one mapping of fields or one list");
    return MakeConstant("", Value::Null());
  }
  if (!shape.fields().empty()) return ObjectOfShapes(shape.fields(), builder);
  if (shape.items().empty()) {
    return builder.CompileValue(shape.expression(),
                                R"(; a fixed text needs quotes inside YAML's own: '"a text"')");
  }
  ExprList items;
  for (const v1::NamedShape& item : shape.items()) items.push_back(ValueOfShape(item, builder));
  return MakeArray("select", std::move(items));
}

ExprPtr ObjectOfShapes(const Shapes& fields, StepBuilder& builder, SelectSettings* settings) {
  absl::flat_hash_set<absl::string_view> seen;
  std::vector<Value> names;
  ExprList values;
  for (const v1::NamedShape& field : fields) {
    const Expr& value = *values.emplace_back(ValueOfShape(field, builder));
    Value name = Value::Text(field.name(), builder.Context().arena);
    if (field.name().empty()) name = value.path() == nullptr ? Value() : value.path()->only_name();
    if (name.is_text() && !seen.insert(name.text()).second)
      builder.Refuse(&field, absl::StrCat(Code(name.text()), " is repeated"));
    if (!name.is_text() && absl::StartsWith(value.code(), "{")) {
      builder.Refuse(&field,
                     "to make an object the whole record, give it a name, as in `row: '{...after, "
                     "op}'`, and then add the step `redirect: row`");
    } else if (!name.is_text() && !value.code().empty()) {
      builder.Refuse(&field, "this needs the name of a field, as in `city: address.city`");
    }
    names.push_back(name);
    if (settings == nullptr || !name.is_text()) continue;
    settings->fields.push_back(*builder.ColumnOf(Path(name.text(), {{name}})));
    settings->values.push_back(&value);
  }
  return MakeObject("select", std::move(names), std::move(values));
}

std::vector<typing::Member> FollowFields(const Shapes& fields, Flow& flow);

Shape FollowShape(const v1::NamedShape& shape, Flow& flow) {
  if (!shape.fields().empty()) return flow.shapes().ObjectOf(FollowFields(shape.fields(), flow));
  if (shape.items().empty()) return flow.Read(shape.expression());
  Shape element = FollowShape(shape.items(0), flow);
  for (int i = 1; i < shape.items_size(); ++i)
    element = flow.shapes().Either(element, FollowShape(shape.items(i), flow));
  return flow.shapes().ArrayOf(element);
}

std::vector<typing::Member> FollowFields(const Shapes& fields, Flow& flow) {
  std::vector<typing::Member> members;
  for (const v1::NamedShape& field : fields) {
    std::string name = field.name();
    if (name.empty()) name = flow.RouteOf(field.expression()).front().value_or("");
    members.push_back(
        {flow.shapes().Keep(std::move(name)), FollowShape(field, flow), flow.SiteOf(&field)});
  }
  return members;
}

}  // namespace

std::unique_ptr<StepPlan> BuildSelect(const v1::SelectStep& step, StepBuilder& builder) {
  if (step.fields().empty()) builder.Refuse("it needs a shape, as in `select: {ref: id}`");
  builder.traits().emits_in_place = builder.traits().keeps_every_record = true;
  builder.MakeRecords(
      [&step](Flow& flow) { flow.BecomeObject(FollowFields(step.fields(), flow)); });
  SelectSettings settings;
  settings.shape = ObjectOfShapes(step.fields(), builder, &settings);
  return builder.Plan<Select>(std::move(settings));
}

}  // namespace sluice
