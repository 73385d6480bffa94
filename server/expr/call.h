#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "absl/strings/string_view.h"
#include "expr/evaluator.h"
#include "expr/expr.h"
#include "expr/function.h"
#include "record/value.h"

namespace sluice {

// One call of a function, as the function sees it. The arguments fit its signature.
class Call {
 public:
  // Missing if the argument was left out.
  Value operator[](size_t index) const { return values_[index]; }
  bool has(size_t index) const { return !values_[index].is_missing(); }
  absl::string_view text(size_t index) const { return values_[index].text(); }
  int64_t integer(size_t index, int64_t if_left_out = 0) const;

  // Runs the lambda that is the second argument on `item`. Without a lambda, gives `item`. The
  // result may be a binary number.
  Value Apply(Value item) const;
  // The same, as a condition.
  Value Holds(Value item) const;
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

  // For a function that `orders`: a value that it compares.
  void ObserveOrder(Value value) const;

  Evaluator& evaluator() const { return evaluator_; }
  Arena& arena() const { return evaluator_.arena(); }

  // Results. Each aborts if it is past the limits.
  bool Fits(size_t bytes) const { return evaluator_.Fits(bytes, code_); }
  Value Checked(Value value) const { return evaluator_.Checked(value, code_); }
  Value Text(absl::string_view text) const;
  Value Array(std::span<const Value> items) const { return Checked(Value::Array(items, arena())); }

  // A record error: the call's code, then `predicate`.
  Value Fail(absl::string_view predicate) const;
  // The same, because the argument at `index` is not `wanted`.
  Value Wrong(size_t index, absl::string_view wanted) const;

 private:
  friend class CallExpr;

  Call(absl::string_view code, const ExprList& arguments, Value record, Evaluator& evaluator)
      : code_(code), arguments_(arguments), record_(record), evaluator_(evaluator) {}

  absl::string_view code_;
  const ExprList& arguments_;
  Value record_;
  Evaluator& evaluator_;
  std::array<Value, kMaxArguments> values_;
  std::array<const Prepared*, kMaxArguments> prepared_{};
  std::optional<size_t> probe_;
};

// A lambda's argument is its body. `probe` is for a function that `orders`.
ExprPtr MakeCall(absl::string_view code, const Signature& signature, ExprList arguments,
                 FixedArguments fixed, std::optional<size_t> probe);

// "text or an array", for a type in a signature.
std::string TypePhrase(absl::string_view type);

}  // namespace sluice
