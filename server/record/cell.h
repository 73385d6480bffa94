// Reading a cell, which is text from a format without types, as what a use needs.
#pragma once

#include "absl/strings/string_view.h"
#include "record/arena.h"
#include "record/json/json_text.h"
#include "record/value.h"

namespace sluice {

// Whether it is a cell in which a point can only be the decimal one.
inline bool HasDecimalPoint(Value value) {
  return value.cell_style() == CellStyle::kPoint || value.cell_style() == CellStyle::kGroupedPoint;
}

Value UnusualNumberInCell(Value cell, Arena& arena);

// These give null for a blank cell, and Value::Error() for one that spells something else.
inline Value NumberInCell(Value cell, Arena& arena) {
  const bool is_usual = HasDecimalPoint(cell) && IsJsonNumber(cell.text());
  return is_usual ? Value::Number(cell.text()) : UnusualNumberInCell(cell, arena);
}
Value BoolInCell(Value cell);

// Whether `cell` is one, and spells the number or boolean `other`.
bool CellSpells(Value cell, Value other, Arena& arena);

// Whether it is a number, or would be with another `decimal`.
bool LooksLikeNumber(Value cell);

// For a cell that is no number: "; …" if the option `decimal` has to do with that, or else "".
absl::string_view HintOnDecimal(Value cell);

// Whether `value` is a cell, or has one in its decoded parts.
bool HoldsCell(Value value);

}  // namespace sluice
