// The fields of a message that its schema doesn't know. They are no part of its value, but stay in
// the bytes that the value remembers as its origin.
#pragma once

#include <cstddef>

#include "base/buffer.h"
#include "codec/messages/type_set.h"
#include "record/arena.h"
#include "record/value.h"

namespace sluice {

// In `value` and all its parts.
size_t CountUnknownFields(Value value, Arena& arena);
// Only the object's own.
size_t CountOwnUnknownFields(Value object, Arena& arena);

// Appends the object's own, if it was a message of that type. False if it was not.
bool AppendUnknownFields(Value object, const MessageType& type, Arena& arena, Buffer& out);

// Whether one of the object's own has the number of its field `name`, as it does when that came
// with another wire type, or with a number that its closed enum lacks.
bool HidesField(Value object, absl::string_view name, Arena& arena);

// The bytes of the object's origin, less all but its own unknown fields.
absl::string_view OnlyUnknownFields(Value object, Arena& arena);

}  // namespace sluice
