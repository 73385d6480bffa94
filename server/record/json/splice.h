#pragma once

#include "record/column.h"

namespace sluice {

// Writes a row's record as JSON without building it: stretches of its source, with the fields that
// steps have written in their places. It returns the end, which is before `end`, or null if it
// can't.
char* SpliceJson(const RecordColumns& records, Row row, char* begin, const char* end);

}  // namespace sluice
