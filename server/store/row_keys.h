// The keys by which records are grouped, sorted, and matched with a table's rows.
#pragma once

#include <cstdint>
#include <string>

#include "base/buffer.h"
#include "expr/expr.h"
#include "expr/unreadable.h"
#include "record/key.h"

namespace sluice {

// Appends what `part` gives for `record` to `key`, and returns that, which may have failed.
inline Value AppendKeyPart(const Expr& part, Value record, Evaluator& evaluator, Buffer& key,
                           KeyOrder order = {}) {
  const Value value = ReadInFull(part.Compute(record, evaluator), part.code(), evaluator);
  if (value.failed()) return value;
  AppendKey(value, key, order);
  return evaluator.Fits(key.size() / 2, part.code()) ? value : Value::Error();
}

// What AppendKeys() found.
enum class KeyState : uint8_t { kFilled, kBlank, kFailed };

// Appends the key that `parts` give for `record`. It is kBlank if any part is.
KeyState AppendKeys(const ExprList& parts, Value record, Evaluator& evaluator, Buffer& key);
// The same without regard to type, case and surrounding space.
KeyState AppendLooseKeys(const ExprList& parts, Value record, Evaluator& evaluator, Buffer& key);

// The key, for a message.
std::string DescribeKey(const ExprList& parts, Value record, Evaluator& evaluator);

}  // namespace sluice
