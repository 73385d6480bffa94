#include "expr/unreadable.h"

#include <algorithm>
#include <string>

#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "expr/path.h"

namespace sluice {
namespace {

bool IsUnreadableOutsideObjects(Value value) {
  return value.is_unreadable() ||
         (value.has_unreadable() && std::ranges::any_of(value.items(), IsUnreadableOutsideObjects));
}

}  // namespace

Value FailAsUnreadable(Value value, absl::string_view code, Evaluator& evaluator) {
  std::string path;
  Value part = value;
  while (part.is_container()) {
    const auto child = [&](size_t i) {
      return part.is_array() ? part.items()[i] : part.fields()[i].value;
    };
    size_t index = 0;
    while (!child(index).has_unreadable()) ++index;
    path = part.is_array() ? absl::StrCat(path, "[", index, "]")
                           : SpellField(path, part.fields()[index].name.text());
    part = child(index);
  }
  const std::string why = part.source().format->WhyUnreadable(part);
  return evaluator.Fail(absl::StrCat(Code(code), path.empty() ? " is " : " holds ", why,
                                     path.empty() ? "" : " at " + Code(path),
                                     ", which can be passed on to a message, but not read"));
}

Value AsResult(Value value, absl::string_view code, Evaluator& evaluator) {
  return IsUnreadableOutsideObjects(value) ? FailAsUnreadable(value, code, evaluator) : value;
}

}  // namespace sluice
