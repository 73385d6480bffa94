// The form in which values are stored: bytes that can be moved, cross threads and go to disk, and
// that are read without parsing. A value that nobody changed is stored as its source, whatever the
// format. Packed bytes are valid only in the process that packed them, and are never checked.
#pragma once

#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "record/arena.h"
#include "record/field_set.h"
#include "record/json/json_parser.h"
#include "record/value.h"

namespace sluice {

// Appends `value`, which may be missing or binary.
void Pack(Value value, Buffer& out);
// The same part by part, for a value that will be read often. Nothing in it may be deferred.
void PackDecoded(Value value, Buffer& out);

// Reads the value at `packed`, and moves past it. The result points into the bytes and `arena`.
// What is outside `reads`, which must outlive `parser`, may be deferred.
Value Unpack(const char*& packed, const FieldSet& reads, JsonParser& parser, Arena& arena);

}  // namespace sluice
