#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "expr/evaluator.h"
#include "record/numbers/decimal.h"
#include "record/value.h"

namespace sluice {

class Path;

// A compiled expression. Immutable, so threads share it.
class Expr {
 public:
  // What it makes of cells (see Value), as far as its use has a say in that.
  enum class Leaning : uint8_t {
    kNone,     // The use changes nothing.
    kOpen,     // As in `a + b` and `a ?? b`, it matters whether the use needs a number.
    kNumeric,  // The same, but it shows that numbers are meant, as `a ?? 0` does.
  };

  // `code` is its source text, and must outlive it.
  explicit Expr(absl::string_view code, Leaning leaning = Leaning::kNone)
      : code_(code), leaning_(leaning) {}
  virtual ~Expr() = default;

  absl::string_view code() const { return code_; }
  Leaning leaning() const { return leaning_; }

  // The result lives as long as `record` and the evaluator's arena.
  Value Eval(Value record, Evaluator& evaluator) const {
    return Spelled(Compute(record, evaluator), evaluator.arena());
  }
  // The same for a caller that can take a binary number.
  virtual Value Compute(Value record, Evaluator& evaluator) const = 0;
  // The same for a use that needs a number. The result may still be a cell, or anything else.
  Value ComputeNumber(Value record, Evaluator& evaluator) const {
    return leaning_ == Leaning::kNone ? Compute(record, evaluator)
                                      : ComputeWithNumbers(record, evaluator);
  }

  // Evaluates it as a condition, which gives a boolean or fails.
  Value Test(Value record, Evaluator& evaluator) const {
    const Value value = Compute(record, evaluator);
    return value.is_bool() || value.failed() ? value : ToCondition(value, evaluator);
  }

  // The same four for some rows of a batch, during a rehearsal. These are the *kernels*. Where one
  // gives an error, only the general path above can tell the result.
  Column EvalAll(Rows rows, Evaluator& evaluator) const;
  virtual Column ComputeAll(Rows rows, Evaluator& evaluator) const;
  // Cells are read as numbers, and numbers are binary if they can be.
  virtual Column NumbersForAll(Rows rows, Evaluator& evaluator) const;
  Column TestAll(Rows rows, Evaluator& evaluator) const;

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

 protected:
  // For NumbersForAll(), of what ComputeNumber() gives.
  static Column ReadAsNumbers(Column values, Rows rows, Evaluator& evaluator);

 private:
  // For an expression that has a leaning.
  virtual Value ComputeWithNumbers(Value record, Evaluator& evaluator) const {
    return Compute(record, evaluator);
  }
  Value ToCondition(Value value, Evaluator& evaluator) const;

  absl::string_view code_;
  Leaning leaning_;
};

// The column that has `compute(row)` for each of the rows.
template <typename Compute>
[[gnu::always_inline]] inline Column ForEachRow(Rows rows, Evaluator& evaluator, Compute compute) {
  Value* const values = evaluator.NewColumn();
  for (const Row row : rows) values[row] = compute(row);
  return Column(values);
}

// Those of the rows that `holds` for, in the arena.
template <typename Holds>
[[gnu::always_inline]] inline Rows RowsWhere(Rows rows, Arena& arena, Holds holds) {
  Row* const kept = reinterpret_cast<Row*>(arena.Allocate(rows.size_bytes()));
  size_t count = 0;
  for (const Row row : rows) {
    kept[count] = row;
    count += holds(row) ? 1 : 0;
  }
  return {kept, count};
}

using ExprPtr = std::unique_ptr<const Expr>;
using ExprList = std::vector<ExprPtr>;

}  // namespace sluice
