#include "expr/cells.h"

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/wording.h"

namespace sluice {
namespace {

[[gnu::cold, gnu::noinline]] Value FailOnCell(Kind kind, Value cell, absl::string_view code,
                                              Evaluator& evaluator) {
  return evaluator.Fail(absl::StrCat(Code(code), " is needed as ", KindPhrase(kind),
                                     ", but is the cell ", Excerpt(cell),
                                     kind == Kind::kNumber ? HintOnDecimal(cell) : ""));
}

}  // namespace

Value ReadCellAs(Kind kind, Value cell, absl::string_view code, Evaluator& evaluator) {
  const Value value =
      kind == Kind::kNumber ? NumberInCell(cell, evaluator.arena()) : BoolInCell(cell);
  return value.failed() ? FailOnCell(kind, cell, code, evaluator) : value;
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
