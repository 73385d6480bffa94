#include "record/expand.h"

#include "record/fields.h"

namespace sluice {

Value ExpandAll(Value value, JsonParser& parser, Arena& arena) {
  if (!value.has_deferred()) return value;
  if (value.is_deferred()) return Expand(value, FieldSet::Whole(), parser, arena);
  return WithEachPart(value, arena, [&](Value part) { return ExpandAll(part, parser, arena); });
}

}  // namespace sluice
