#pragma once

#include "record/arena.h"
#include "record/field_set.h"
#include "record/json/json_parser.h"
#include "record/value.h"

namespace sluice {

// Decodes the parts of a deferred value that are in `reads`, which must outlive `parser`.
inline Value Expand(Value deferred, const FieldSet& reads, JsonParser& parser, Arena& arena) {
  const SourceBytes source = deferred.source();
  return source.format == nullptr ? parser.Parse(source.bytes, arena, reads)
                                  : source.format->Expand(deferred, reads, arena);
}

// `value` with nothing deferred in it, for a reader that the plan couldn't foresee.
Value ExpandAll(Value value, JsonParser& parser, Arena& arena);

}  // namespace sluice
