#include "store/row_keys.h"

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "record/cell.h"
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

KeyState AppendKeysToMatch(const ExprList& parts, uint64_t numeric_parts, Value record,
                           Evaluator& evaluator, Buffer& key, KeyKinds& kinds) {
  KeyState state = KeyState::kFilled;
  uint64_t bit = 1;
  for (const ExprPtr& part : parts) {
    const size_t begin = key.size();
    const Value value = AppendKeyPart(*part, record, evaluator, key);
    if (value.failed()) return KeyState::kFailed;
    if (IsBlank(value)) {
      state = KeyState::kBlank;
    } else if (!value.is_cell()) {
      (value.is_number() ? kinds.numbers : kinds.others) |= bit;
    } else {
      kinds.cells |= bit;
      const Value number =
          (numeric_parts & bit) == 0 ? Value() : NumberInCell(value, evaluator.arena());
      if (number.is_number()) {
        key.Truncate(begin);
        AppendKey(number, key);
      }
    }
    bit <<= 1;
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
