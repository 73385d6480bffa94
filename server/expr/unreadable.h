// Keeps unreadable values (see Value) from whatever would take their stand-ins for text.
//
// No expression gives one, alone or in arrays. But an object may hold one on its way to a message,
// so whatever reads an object in full must check it.
#pragma once

#include "absl/strings/string_view.h"
#include "expr/evaluator.h"
#include "expr/expr.h"
#include "record/value.h"

namespace sluice {

// A record error that names the first unreadable part of `value`, which `code` gave or met.
[[gnu::cold]] Value FailAsUnreadable(Value value, absl::string_view code, Evaluator& evaluator);

// `value`, unless anything in it is unreadable.
inline Value ReadInFull(Value value, absl::string_view code, Evaluator& evaluator) {
  return value.has_unreadable() ? FailAsUnreadable(value, code, evaluator) : value;
}

// `value`, unless it has an unreadable part outside any object.
Value AsResult(Value value, absl::string_view code, Evaluator& evaluator);

}  // namespace sluice
