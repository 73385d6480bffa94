#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "expr/evaluator.h"
#include "record/decimal.h"
#include "record/value.h"

namespace sluice {

class Path;

// A compiled expression. Immutable, so threads share it.
class Expr {
 public:
  // `code` is its source text, and must outlive it.
  explicit Expr(absl::string_view code) : code_(code) {}
  virtual ~Expr() = default;

  absl::string_view code() const { return code_; }

  // The result lives as long as `record` and the evaluator's arena.
  Value Eval(Value record, Evaluator& evaluator) const {
    return Spelled(Compute(record, evaluator), evaluator.arena());
  }
  // The same for a caller that can take a binary number.
  virtual Value Compute(Value record, Evaluator& evaluator) const = 0;

  // Evaluates it as a condition, which gives a boolean or fails.
  Value Test(Value record, Evaluator& evaluator) const {
    const Value value = Compute(record, evaluator);
    return value.is_bool() || value.failed() ? value : ToCondition(value, evaluator);
  }

  // Words the result `value` for a message: "`total` is the text "150"".
  std::string Is(Value value) const;

  // If it gave missing for `record`, a guess at what was meant: "; did you mean `total`?".
  virtual std::string HintForMissing(Value /*record*/, Evaluator& /*evaluator*/) const {
    return "";
  }

  // Its value if that is fixed, or missing.
  virtual Value constant() const { return {}; }
  // The same, also if it was worked out from constants.
  virtual Value folded() const { return constant(); }
  // Its path if it is nothing but one into the record, or null.
  virtual const Path* path() const { return nullptr; }

 private:
  Value ToCondition(Value value, Evaluator& evaluator) const;

  absl::string_view code_;
};

using ExprPtr = std::unique_ptr<const Expr>;
using ExprList = std::vector<ExprPtr>;

}  // namespace sluice
