// What expressions and steps make of enums (see Value), where they put values in order.
#pragma once

#include "absl/strings/string_view.h"
#include "expr/evaluator.h"
#include "record/enumeration.h"
#include "record/value.h"

namespace sluice {

// Reads text, which `code` gave, as the value of `type` that it names. It is a record error if
// there is none. Anything else stays as it is.
Value AsEnum(const Enumeration& type, Value value, absl::string_view code, Evaluator& evaluator);

// For a use that puts `value` in order: AsEnum() if the job's types say that `code` gives one.
inline Value Orderable(Value value, absl::string_view code, Evaluator& evaluator) {
  const EnumExpressions* enums = evaluator.bindings().enums.get();
  if (enums == nullptr || !value.is_text() || value.is_enum()) return value;
  const auto [type, may_be_other_text] = enums->Find(code);
  if (type == nullptr || (may_be_other_text && type->Find(value.text()).is_missing())) return value;
  return AsEnum(*type, value, code, evaluator);
}

// For two values that are to be put in order: reads text in either as the enum that the other has
// in the same place. False if the evaluator failed.
bool ReadEnumsAlike(Value& a, absl::string_view a_code, Value& b, absl::string_view b_code,
                    Evaluator& evaluator);

}  // namespace sluice
