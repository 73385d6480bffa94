// The keys by which records and a table's rows are matched.
#pragma once

#include <cstdint>
#include <string>

#include "base/buffer.h"
#include "expr/expr.h"

namespace sluice {

// What AppendKeys() found.
enum class KeyState : uint8_t { kFilled, kBlank, kFailed };

// Appends the key that `parts` give for `record`. It is kBlank if any part is.
KeyState AppendKeys(const ExprList& parts, Value record, Evaluator& evaluator, Buffer& key);
// The same without regard to type, case and surrounding space.
KeyState AppendLooseKeys(const ExprList& parts, Value record, Evaluator& evaluator, Buffer& key);

// The key, for a message.
std::string DescribeKey(const ExprList& parts, Value record, Evaluator& evaluator);

}  // namespace sluice
