#pragma once

#include "record/arena.h"
#include "record/column.h"

namespace sluice {

// Puts into `numbers` the binary form of each of those values that is a number, or a cell with a
// decimal point, and is spelled in up to eight bytes without an exponent. Returns the other rows.
// Without AVX-512, those are all.
Rows ReadShortNumbers(Column values, Rows rows, Value* numbers, Arena& arena);

}  // namespace sluice
