#include "store/row_keys.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "record/unicode.h"

namespace sluice {

KeyState AppendKeys(const ExprList& parts, Value record, Evaluator& evaluator, Buffer& key) {
  KeyState state = KeyState::kFilled;
  for (const ExprPtr& part : parts) {
    const Value value = AppendKeyPart(*part, record, evaluator, key);
    if (value.failed()) return KeyState::kFailed;
    if (IsBlank(value)) state = KeyState::kBlank;
  }
  return state;
}

KeyState AppendLooseKeys(const ExprList& parts, Value record, Evaluator& evaluator, Buffer& key) {
  for (const ExprPtr& part : parts) {
    const Value value = part->Eval(record, evaluator);
    if (value.failed()) return KeyState::kFailed;
    if (IsBlank(value) || value.is_container()) return KeyState::kBlank;
    key.AppendPart(value.is_text() ? ToLower(Trim(value.text()), evaluator.arena()) : value.text());
  }
  return KeyState::kFilled;
}

std::string DescribeKey(const ExprList& parts, Value record, Evaluator& evaluator) {
  const Observations::Pause pause(evaluator.observations());
  return absl::StrJoin(parts, " and ", [&](std::string* out, const ExprPtr& part) {
    absl::StrAppend(out, part->Is(part->Eval(record, evaluator)));
  });
}

}  // namespace sluice
