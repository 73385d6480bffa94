#pragma once

#include "record/column.h"

namespace sluice {

// Appends the rows' records as lines of JSON without building them: stretches of their sources,
// with the fields that steps have written in their places. It stops at one for which that can't be
// done, or for which `content` has no room, and returns how many it wrote.
size_t SpliceJsonLines(const RecordColumns& records, Rows rows, Buffer& content);

// A deferred object of JSON with `more` at its end, as another such. No value is foreign.
Value WithMoreFields(Value object, std::span<const Field> more, Arena& arena);

}  // namespace sluice
