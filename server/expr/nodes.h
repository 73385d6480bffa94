// The kinds of expression, other than calls. `code` is each one's source text.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "absl/strings/string_view.h"
#include "expr/expr.h"
#include "expr/path.h"
#include "record/value.h"

namespace sluice {

// In nodes.cc: values and their parts.

ExprPtr MakeConstant(absl::string_view code, Value value);
// For an operator that needs only a number's value: a constant is made binary once.
ExprPtr AsOperand(ExprPtr operand);
// Works out once an expression that reads nothing and has no probe, unless that fails. The result
// lies in `arena`.
ExprPtr Fold(ExprPtr expr, const Limits& limits, Arena& arena);
ExprPtr MakeParam(absl::string_view code, size_t index);
ExprPtr MakeLocal(absl::string_view code, size_t index);
ExprPtr MakeParent(absl::string_view code);
ExprPtr MakeTotal(absl::string_view code, size_t index);
// What a path may have been meant as, where it gives missing.
struct MissingAdvice {
  // For when the record suggests nothing.
  std::string fallback;
  bool may_mean_parent = false;
};
// `path` from what `start` gives, or from the record if that is null. `probe` watches for it always
// being missing. `column` is that of its first name, if it may be rehearsed.
ExprPtr MakePath(ExprPtr start, Path path, std::optional<size_t> column,
                 std::optional<size_t> probe, MissingAdvice advice);
ExprPtr MakeArray(absl::string_view code, ExprList items);
ExprPtr MakeObject(absl::string_view code, std::vector<Value> names, ExprList values);

// In spreads.cc: arrays and objects whose parts are known only when they are computed.

struct ArrayPart {
  ExprPtr value;
  bool is_spread;
};
ExprPtr MakeSpreadArray(absl::string_view code, std::vector<ArrayPart> parts);

struct ObjectPart {
  ExprPtr name;  // Null if the value is spread.
  ExprPtr value;
};
ExprPtr MakeSpreadObject(absl::string_view code, std::vector<ObjectPart> parts);

// In operators.cc.

// `op` is `!` or `-`.
ExprPtr MakeUnary(absl::string_view code, absl::string_view op, ExprPtr operand);
// `op` is as in Syntax. For `==`, `!=` and `in`, `probe` watches for the types never being alike,
// and the one after it for texts that are only nearly equal. For `<` and its like, it is a
// NumericTextProbe().
ExprPtr MakeBinary(absl::string_view code, absl::string_view op, ExprList operands,
                   std::optional<size_t> probe);
ExprPtr MakeConditional(absl::string_view code, ExprList parts);

}  // namespace sluice
