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

}  // namespace sluice
