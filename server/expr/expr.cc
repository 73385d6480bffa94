#include "expr/expr.h"

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "expr/cells.h"
#include "record/numbers/short_numbers.h"

namespace sluice {

std::string Expr::Is(Value value) const {
  Arena arena;
  return absl::StrCat(
      Code(code_), " is ",
      constant().is_missing() ? Describe(Spelled(value, arena)) : KindPhrase(value.kind()));
}

Value Expr::ToCondition(Value value, Evaluator& evaluator) const {
  if (value.is_cell()) value = ReadCellAs(Kind::kBool, value, code_, evaluator);
  if (value.is_bool() || value.failed()) return value;
  if (value.is_nullish()) return Value::Bool(false);
  return evaluator.Fail(absl::StrCat("a condition must be true or false, but ", Is(value),
                                     "; compare it with something, or use `is_blank`"));
}

Column Expr::EvalAll(Rows rows, Evaluator& evaluator) const {
  const Column values = ComputeAll(rows, evaluator);
  if (path() != nullptr) return values;
  return ForEachRow(rows, evaluator,
                    [&](Row row) { return Spelled(values[row], evaluator.arena()); });
}

Column Expr::ComputeAll(Rows rows, Evaluator& evaluator) const {
  return ForEachRow(rows, evaluator, [&](Row row) {
    return evaluator.OnRow(row, [&] { return Compute({}, evaluator); });
  });
}

Column Expr::NumbersForAll(Rows rows, Evaluator& evaluator) const {
  if (leaning_ == Leaning::kNone)
    return ReadAsNumbers(ComputeAll(rows, evaluator), rows, evaluator);
  const Column values = ForEachRow(rows, evaluator, [&](Row row) {
    return evaluator.OnRow(row, [&] { return ComputeWithNumbers({}, evaluator); });
  });
  return ReadAsNumbers(values, rows, evaluator);
}

Column Expr::ReadAsNumbers(Column values, Rows rows, Evaluator& evaluator) {
  const auto read = [&](Row row) __attribute__((always_inline)) {
    if (HasDecimalPoint(values[row])) {
      if (const std::optional<ShortDigits> digits = ShortDigits::OfText(values[row].text()))
        return Value::Binary(digits->ToInteger(), digits->point - digits->count);
    }
    const Value value =
        values[row].is_cell() ? NumberInCell(values[row], evaluator.arena()) : values[row];
    return value.is_number() ? ToBinary(value) : value;
  };
  if (values.is_constant())
    return Column(new (evaluator.arena().Allocate(sizeof(Value))) Value(read(0)), /*stride=*/0);
  Value* const numbers = evaluator.NewColumn();
  for (const Row row : ReadShortNumbers(values, rows, numbers, evaluator.arena()))
    numbers[row] = read(row);
  return Column(numbers);
}

Column Expr::TestAll(Rows rows, Evaluator& evaluator) const {
  const Column values = ComputeAll(rows, evaluator);
  bool are_all_bools = true;
  for (const Row row : rows) are_all_bools &= values[row].is_bool();
  if (are_all_bools) return values;
  return ForEachRow(rows, evaluator, [&](Row row) { return ToCondition(values[row], evaluator); });
}

}  // namespace sluice
