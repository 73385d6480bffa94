#include "expr/expr.h"

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "expr/cells.h"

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

}  // namespace sluice
