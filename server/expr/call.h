#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "expr/cells.h"
#include "expr/enums.h"
#include "expr/evaluator.h"
#include "expr/expr.h"
#include "expr/function.h"
#include "record/fields.h"
#include "record/value.h"

namespace sluice {

// One call of a function, as the function sees it. The arguments fit its signature.
class Call {
 public:
  // Missing if the argument was left out.
  Value operator[](size_t index) const { return values_[index]; }
  bool has(size_t index) const { return !values_[index].is_missing(); }
  absl::string_view text(size_t index) const { return values_[index].text(); }
  // The only way to read an argument of the type `integer`.
  int64_t integer(size_t index, int64_t if_left_out = 0) const;

  // Runs the lambda that is the second argument on an element of the first, and its index. Without
  // a lambda, gives the element. The result may be a binary number.
  Value Apply(size_t element) const;
  // The same, for a use that needs a number.
  Value ApplyForNumber(size_t element) const;
  // The same, as a condition.
  Value Holds(size_t element) const;
  // Runs the lambda at `index` on any two values.
  Value Run(size_t index, Value first, Value second) const;
  // The first argument, then all the others, which repeat. False if one failed or is of the wrong
  // type; null and missing are of any.
  bool EvalAll(ValueList& values) const;
  // Evaluates an argument of the type `expression`.
  Value Eval(size_t index) const { return arguments_[index]->Eval(record_, evaluator_); }

  // What its preparer made of an argument. Null if that was left out.
  template <typename T>
  const T* prepared(size_t index) const {
    return static_cast<const T*>(prepared_[index]);
  }

  // A record error, because it must read all of `value`, which has_unreadable(). That is the
  // argument at `index`, or what that gave.
  Value Unreadable(size_t index, Value value) const;
  // `result`, unless it is unreadable outside any object.
  Value Readable(Value result) const;

  // For a function that `orders`: what it compares for `value`, or a failure.
  Value ToOrder(Value value) const;
  // ReadCellsAlike(), for values from its first and second argument.
  bool ReadCells(Value& first, Value& second) const {
    return !MayCompareCells(first, second) ||
           ReadCellsAlike(first, arguments_[0]->code(), second, arguments_[1]->code(), evaluator_);
  }
  // `value`, which it needs to be a number, read as one if it is a cell.
  Value AsNumber(Value value) const { return sluice::AsNumber(value, code_, evaluator_); }
  Value AsEnum(const Enumeration& type, Value value) const {
    return sluice::AsEnum(type, value, code_, evaluator_);
  }

  Evaluator& evaluator() const { return evaluator_; }
  Arena& arena() const { return evaluator_.arena(); }

  // Results. Each aborts if it is past the limits.
  bool Fits(size_t bytes) const { return evaluator_.Fits(bytes, code_); }
  Value Checked(Value value) const { return evaluator_.Checked(value, code_); }
  Value Text(absl::string_view text) const;
  Value Array(std::span<const Value> items) const { return Checked(Value::Array(items, arena())); }

  // A record error: the call's code, then `predicate`.
  Value Fail(absl::string_view predicate) const;
  // The same, because the text at `index` doesn't parse. `why` may quote any part of it.
  Value Unparsable(size_t index, absl::string_view predicate, absl::string_view why) const;
  // The same, because the argument at `index` is not `wanted`.
  Value Wrong(size_t index, absl::string_view wanted) const {
    return Wrong(index, wanted, values_[index]);
  }
  Value Wrong(size_t index, absl::string_view wanted, Value value) const;

 private:
  friend class CallExpr;

  Call(absl::string_view code, const Signature& signature, const ExprList& arguments,
       const std::array<Value, kMaxArguments>& values,
       const std::array<const Prepared*, kMaxArguments>& prepared, Value record,
       Evaluator& evaluator)
      : code_(code),
        signature_(signature),
        arguments_(arguments),
        record_(record),
        evaluator_(evaluator),
        values_(values),
        prepared_(prepared) {}

  absl::string_view code_;
  const Signature& signature_;
  const ExprList& arguments_;
  Value record_;
  Evaluator& evaluator_;
  std::array<Value, kMaxArguments> values_;
  std::array<const Prepared*, kMaxArguments> prepared_;
  std::optional<size_t> probe_;
};

// What a lambda's `body` gives for its two values. Those and the result may be binary numbers.
Value RunLambda(const Expr& body, Value first, Value second, Value record, Evaluator& evaluator);

// A lambda's argument is its body. `probe` is for a function that `orders`.
ExprPtr MakeCall(absl::string_view code, const Signature& signature, ExprList arguments,
                 FixedArguments fixed, std::optional<size_t> probe);

// "text or an array", for a type in a signature.
std::string TypePhrase(absl::string_view type);

}  // namespace sluice
