// What expressions and steps make of cells (see Value), which have no type of their own.
#pragma once

#include "absl/strings/string_view.h"
#include "expr/evaluator.h"
#include "record/cell.h"
#include "record/value.h"

namespace sluice {

// Reads a cell, which `code` gave, as a number or a boolean. A blank one is null, and any other
// that is not of that kind is a record error.
Value ReadCellAs(Kind kind, Value cell, absl::string_view code, Evaluator& evaluator);

// For a use that needs a number: any value but a cell stays as it is.
inline Value AsNumber(Value value, absl::string_view code, Evaluator& evaluator) {
  return value.is_cell() ? ReadCellAs(Kind::kNumber, value, code, evaluator) : value;
}

// Whether ReadCellsAlike() may change either of two values that are to be compared.
inline bool MayCompareCells(Value a, Value b) {
  if (a.kind() == b.kind()) return a.is_container() && (HoldsCell(a) || HoldsCell(b));
  const Value other = a.is_cell() ? b : a;
  return (a.is_cell() || b.is_cell()) && (other.is_number() || other.is_bool());
}

// Reads each cell in either value, at any depth, as the number or boolean that the other has in the
// same place. False if the evaluator failed.
bool ReadCellsAlike(Value& a, absl::string_view a_code, Value& b, absl::string_view b_code,
                    Evaluator& evaluator);

Value AbortIfNumberInCell(Value value, absl::string_view code, Evaluator& evaluator);

// For a use that treats text and numbers differently, and takes both: `value`, unless it is a cell
// that spells a number, or an array with one. Then only the pipeline can say what is meant, so the
// call fails.
inline Value Unambiguous(Value value, absl::string_view code, Evaluator& evaluator) {
  return value.is_cell() || value.is_array() ? AbortIfNumberInCell(value, code, evaluator) : value;
}

}  // namespace sluice
