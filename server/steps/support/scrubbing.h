// The bytes that a message came as can hold more than its value shows: a field that a later one
// overwrote, and fields that its descriptors don't know. Writing an unchanged message copies those
// bytes, so a step that masks data must have what it looked into written from its value.
#pragma once

#include <cstddef>
#include <string>

#include "record/arena.h"
#include "record/value.h"

namespace sluice {

// Whether it has bytes in a format other than JSON, whose source is kept only if it hides nothing.
inline bool MayHideData(Value value) { return value.start().format != nullptr; }

// Why the fields of such a value can't be seen, or "".
std::string WhyOpaque(Value value);

// An array or object that will be written from its parts, though those may yet be copied.
Value WithoutSource(Value container, bool keeps_unknown_fields, Arena& arena);
// The same at every depth, keeping unknown fields. Nothing in it may be deferred.
Value WithoutSources(Value value, Arena& arena);

// The unknown fields that WithoutSource() can drop. Those of a well-known type count as one.
size_t CountDroppedFields(Value container, Arena& arena);

}  // namespace sluice
