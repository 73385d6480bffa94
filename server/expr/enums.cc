#include "expr/enums.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "record/fields.h"

namespace sluice {
namespace {

Value ReadLikeEnum(Value other, Value value, absl::string_view code, Evaluator& evaluator) {
  if (other.is_enum()) return AsEnum(other.enumeration(), value, code, evaluator);
  if (!value.is_array() || !other.is_array()) return value;
  ValueList items(value.items().begin(), value.items().end());
  for (size_t i = 0; i < std::min(items.size(), other.items().size()); ++i) {
    items[i] = ReadLikeEnum(other.items()[i], items[i], code, evaluator);
    if (items[i].failed()) return items[i];
  }
  return Value::Array(items, evaluator.arena());
}

}  // namespace

Value AsEnum(const Enumeration& type, Value value, absl::string_view code, Evaluator& evaluator) {
  if (!value.is_text() || (value.is_enum() && &value.enumeration() == &type)) return value;
  if (const Value named = type.Find(value.text()); !named.is_missing()) return named;
  return evaluator.Fail(absl::StrCat(Code(code), " is put in the order of ", Code(type.name()),
                                     ", which has no value ", Excerpt(value),
                                     "; to order by name, use `text(…)`"));
}

bool ReadEnumsAlike(Value& a, absl::string_view a_code, Value& b, absl::string_view b_code,
                    Evaluator& evaluator) {
  a = Orderable(a, a_code, evaluator);
  if (!a.failed()) b = Orderable(b, b_code, evaluator);
  if (!a.failed() && !b.failed()) b = ReadLikeEnum(a, b, b_code, evaluator);
  if (!a.failed() && !b.failed()) a = ReadLikeEnum(b, a, a_code, evaluator);
  return !a.failed() && !b.failed();
}

}  // namespace sluice
