#include "expr/cells.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/wording.h"
#include "record/fields.h"

namespace sluice {
namespace {

// `relation` says how the cell belongs to `code`.
[[gnu::cold, gnu::noinline]] Value FailOnCell(Kind kind, Value cell, absl::string_view code,
                                              absl::string_view relation, Evaluator& evaluator) {
  return evaluator.Fail(absl::StrCat(Code(code), relation, KindPhrase(kind), ", but is the cell ",
                                     Excerpt(cell),
                                     kind == Kind::kNumber ? HintOnDecimal(cell) : ""));
}

Value KindInCell(Kind kind, Value cell, Arena& arena) {
  return kind == Kind::kNumber ? NumberInCell(cell, arena) : BoolInCell(cell);
}

Value ReadPartLike(Value other, Value part, absl::string_view code, Evaluator& evaluator) {
  if (!MayCompareCells(other, part)) return part;
  if (part.is_cell()) {
    const Value value = KindInCell(other.kind(), part, evaluator.arena());
    return value.failed()
               ? FailOnCell(other.kind(), part, code, " has a part that is needed as ", evaluator)
               : value;
  }
  if (!HoldsCell(part)) return part;
  if (part.is_array()) {
    ValueList items(part.items().begin(), part.items().end());
    for (size_t i = 0; i < std::min(items.size(), other.items().size()); ++i) {
      items[i] = ReadPartLike(other.items()[i], items[i], code, evaluator);
      if (items[i].failed()) return items[i];
    }
    return Value::Array(items, evaluator.arena());
  }
  FieldList fields(part.fields().begin(), part.fields().end());
  for (Field& field : fields) {
    field.value = ReadPartLike(other.Find(field.name.text()), field.value, code, evaluator);
    if (field.value.failed()) return field.value;
  }
  return Value::Object(fields, evaluator.arena());
}

}  // namespace

Value ReadCellAs(Kind kind, Value cell, absl::string_view code, Evaluator& evaluator) {
  const Value value = KindInCell(kind, cell, evaluator.arena());
  return value.failed() ? FailOnCell(kind, cell, code, " is needed as ", evaluator) : value;
}

bool ReadCellsAlike(Value& a, absl::string_view a_code, Value& b, absl::string_view b_code,
                    Evaluator& evaluator) {
  const auto read = [&](Value& value, absl::string_view code, Value other) {
    value = value.is_cell() && MayCompareCells(other, value)
                ? ReadCellAs(other.kind(), value, code, evaluator)
                : ReadPartLike(other, value, code, evaluator);
    return !value.failed();
  };
  return read(a, a_code, b) && read(b, b_code, a);
}

Value AbortIfNumberInCell(Value value, absl::string_view code, Evaluator& evaluator) {
  for (const Value item : value.items()) {
    if (Unambiguous(item, code, evaluator).failed()) return Value::Error();
  }
  if (!value.is_cell() || !LooksLikeNumber(value)) return value;
  return evaluator.Abort(Failure(
      ProblemKind::kPipeline,
      absl::StrCat(Code(code), " has the cell ", Excerpt(value),
                   ", which could be meant as a number or as text here; declare its column as "
                   "`number` or `text` under the CSV option `columns`")));
}

}  // namespace sluice
