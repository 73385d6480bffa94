// Building objects from other objects.
#pragma once

#include <cstddef>
#include <span>

#include "absl/container/inlined_vector.h"
#include "record/arena.h"
#include "record/value.h"

namespace sluice {

using FieldList = absl::InlinedVector<Field, 32>;
using ValueList = absl::InlinedVector<Value, 16>;

// Leaves one field of each name, in the place of the first and with the value of the last, as
// JavaScript, Python and jq do. Returns the part of `fields` that is left.
std::span<Field> MergeRepeatedNames(std::span<Field> fields);

// `object` with its field `name` overwritten in place, added last, or, if `value` is missing,
// removed. A null or missing `object` counts as empty.
Value WithField(Value object, Value name, Value value, Arena& arena);

}  // namespace sluice
