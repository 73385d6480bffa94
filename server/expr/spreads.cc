#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "expr/nodes.h"
#include "record/fields.h"

namespace sluice {
namespace {

// What is to be spread: a container of that kind, or else null or missing, which adds nothing.
Value Spreadable(const Expr& operand, Kind kind, Value record, Evaluator& evaluator) {
  const Value value = operand.Eval(record, evaluator);
  if (value.failed() || value.is_nullish() || value.kind() == kind) return value;
  return evaluator.Fail(
      absl::StrCat("`...` needs ", KindPhrase(kind), " here, but ", operand.Is(value)));
}

class SpreadArray final : public Expr {
 public:
  SpreadArray(absl::string_view code, std::vector<ArrayPart> parts)
      : Expr(code), parts_(std::move(parts)) {}

  Value Compute(Value record, Evaluator& evaluator) const override {
    ValueList items;
    size_t bytes = 0;
    for (const auto& [expr, is_spread] : parts_) {
      const Value value = is_spread ? Spreadable(*expr, Kind::kArray, record, evaluator)
                                    : expr->Eval(record, evaluator).OrNull();
      if (value.failed()) return value;
      bytes += value.json_size();
      if (!evaluator.Fits(bytes, code())) return Value::Error();
      const std::span<const Value> added = is_spread ? value.items() : std::span(&value, 1);
      items.insert(items.end(), added.begin(), added.end());
    }
    return evaluator.Checked(Value::Array(items, evaluator.arena()), code());
  }

 private:
  std::vector<ArrayPart> parts_;
};

// A name that comes again keeps its first place and takes its last value, which removes it if that
// is missing. An object that is spread first stays what it was, as under `set`.
class SpreadObject final : public Expr {
 public:
  SpreadObject(absl::string_view code, std::vector<ObjectPart> parts)
      : Expr(code), parts_(std::move(parts)) {}

  Value Compute(Value record, Evaluator& evaluator) const override {
    Value base;
    FieldList fields;
    for (const ObjectPart& part : parts_) {
      if (part.name != nullptr) {
        const Value name = NameOf(*part.name, record, evaluator);
        fields.push_back({name, name.failed() ? name : part.value->Eval(record, evaluator)});
        if (fields.back().value.failed()) return Value::Error();
        continue;
      }
      const Value object = Spreadable(*part.value, Kind::kObject, record, evaluator);
      if (object.failed() || !evaluator.Fits(fields.size(), code())) return Value::Error();
      if (fields.empty()) base = object;
      fields.insert(fields.end(), object.fields().begin(), object.fields().end());
    }
    const std::span<Field> merged = MergeRepeatedNames(fields);
    const auto gone = std::ranges::remove_if(merged, &Value::is_missing, &Field::value);
    const std::span<Field> kept = merged.first(merged.size() - gone.size());
    return evaluator.Checked(
        kept.size() == fields.size()
            ? base.Extended(kept.subspan(base.fields().size()), evaluator.arena())
            : base.Changed(kept, evaluator.arena()),
        code());
  }

 private:
  static Value NameOf(const Expr& expr, Value record, Evaluator& evaluator) {
    const Value name = expr.Eval(record, evaluator);
    if (name.is_text() || name.failed()) return name;
    if (name.is_number()) return Value::PlainText(name.text());
    return evaluator.Fail(
        absl::StrCat("a field's name must be text or a number, but ", expr.Is(name),
                     name.is_missing() ? expr.HintForMissing(record, evaluator) : ""));
  }

  std::vector<ObjectPart> parts_;
};

}  // namespace

ExprPtr MakeSpreadArray(absl::string_view code, std::vector<ArrayPart> parts) {
  return std::make_unique<SpreadArray>(code, std::move(parts));
}

ExprPtr MakeSpreadObject(absl::string_view code, std::vector<ObjectPart> parts) {
  return std::make_unique<SpreadObject>(code, std::move(parts));
}

}  // namespace sluice
