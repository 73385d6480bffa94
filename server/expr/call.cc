#include "expr/call.h"

#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/problem.h"
#include "base/wording.h"
#include "expr/unreadable.h"
#include "record/decimal.h"

namespace sluice {
namespace {

template <auto Run>
Value WithLocal(const Expr& body, Value local, Value record, Evaluator& evaluator) {
  if (!evaluator.Proceed()) return Value::Error();
  evaluator.locals().push_back(local);
  const Value result = (body.*Run)(record, evaluator);
  evaluator.locals().pop_back();
  return result;
}

}  // namespace

class CallExpr final : public Expr {
 public:
  CallExpr(absl::string_view code, const Signature& signature, ExprList arguments,
           FixedArguments fixed, std::optional<size_t> probe)
      : Expr(code),
        signature_(signature),
        arguments_(std::move(arguments)),
        fixed_(std::move(fixed)),
        probe_(probe) {
    for (size_t i = 0; i < arguments_.size(); ++i) {
      prepared_[i] = fixed_[i].prepared.get();
      if (signature.function->preparers[i] != nullptr && prepared_[i] == nullptr) prepares_ = true;
      const Value constant = prepared_[i] != nullptr ? fixed_[i].value : arguments_[i]->folded();
      if (signature.parameters[i].deferred) continue;
      if (!constant.is_nullish() && signature.parameters[i].Accepts(constant)) {
        constants_[i] = constant;
      } else {
        computed_.push_back(i);
      }
    }
  }

  Value Compute(Value record, Evaluator& evaluator) const override {
    Call call(code(), arguments_, record, evaluator);
    call.values_ = constants_;
    for (const size_t i : computed_) {
      const Signature::Parameter& parameter = signature_.parameters[i];
      Value value = arguments_[i]->Compute(record, evaluator);
      if (i > 0 || !signature_.function->takes_binary) value = Spelled(value, evaluator.arena());
      if (value.failed()) return value;
      if (value.is_nullish() && parameter.optional) continue;
      call.values_[i] = value;
      if (parameter.Accepts(value)) continue;
      return i == 0 && value.is_nullish() ? Value::Null()
                                          : call.Wrong(i, TypePhrase(parameter.type));
    }
    call.prepared_ = prepared_;
    call.probe_ = probe_;
    return prepares_ ? PrepareAndRun(call) : signature_.function->run(call);
  }

 private:
  [[gnu::noinline]] Value PrepareAndRun(Call& call) const {
    const Function& function = *signature_.function;
    Evaluator& evaluator = call.evaluator();
    std::array<std::shared_ptr<const Prepared>, kMaxArguments> computed;
    for (size_t i = 0; i < arguments_.size(); ++i) {
      if (function.preparers[i] == nullptr || prepared_[i] != nullptr || !call.has(i)) continue;
      computed[i] = evaluator.Prepare(function.preparers[i], call.text(i));
      call.prepared_[i] = computed[i].get();
      if (computed[i] != nullptr) continue;
      const Value error = call.Fail(absl::StrCat("failed: ", evaluator.cause()));
      if (!fixed_[i].is_same_for_all) return error;
      return evaluator.Abort(Failure(ProblemKind::kPipeline, evaluator.cause()));
    }
    return function.run(call);
  }

  const Signature& signature_;
  ExprList arguments_;
  FixedArguments fixed_;
  std::optional<size_t> probe_;
  std::array<const Prepared*, kMaxArguments> prepared_{};  // Those of `fixed_`.
  // The arguments that are known to be right, and the others that every call needs.
  std::array<Value, kMaxArguments> constants_;
  std::vector<size_t> computed_;
  bool prepares_ = false;  // Some argument is known only when the call runs.
};

int64_t Call::integer(size_t index, int64_t if_left_out) const {
  return has(index) ? ToInteger(text(index)).value_or(0) : if_left_out;
}

Value Call::Apply(Value item) const {
  if (arguments_.size() < 2) return item;
  return WithLocal<&Expr::Compute>(*arguments_[1], item, record_, evaluator_);
}

Value Call::Holds(Value item) const {
  if (arguments_.size() >= 2)
    return WithLocal<&Expr::Test>(*arguments_[1], item, record_, evaluator_);
  if (item.is_bool() || item.is_null()) return Value::Bool(item.is_true());
  return Fail(absl::StrCat("needs a function, or elements that are true or false, but met ",
                           Describe(item)));
}

Value Call::Unreadable(size_t index, Value value) const {
  return FailAsUnreadable(value, arguments_[index]->code(), evaluator_);
}

Value Call::Readable(Value result) const { return AsResult(result, code_, evaluator_); }

void Call::ObserveOrder(Value value) const {
  if (probe_ && value.is_text()) evaluator_.observations().SeeOrdered(*probe_, value.text());
}

Value Call::Text(absl::string_view text) const {
  return Fits(text.size()) ? Checked(Value::CopyText(text, arena())) : Value::Error();
}

Value Call::Fail(absl::string_view predicate) const {
  return evaluator_.Fail(absl::StrCat(Code(code_), " ", predicate));
}

Value Call::Wrong(size_t index, absl::string_view wanted) const {
  const Expr& argument = *arguments_[index];
  std::string hint = has(index) ? "" : argument.HintForMissing(record_, evaluator_);
  if (wanted == "text" && values_[index].is_number()) hint = "; convert it with `text(…)`";
  if (wanted == "a number" && values_[index].is_text()) hint = "; convert it with `number(…)`";
  return Fail(absl::StrCat("needs ", wanted, ", but ", argument.Is(values_[index]), hint));
}

ExprPtr MakeCall(absl::string_view code, const Signature& signature, ExprList arguments,
                 FixedArguments fixed, std::optional<size_t> probe) {
  return std::make_unique<CallExpr>(code, signature, std::move(arguments), std::move(fixed), probe);
}

std::string TypePhrase(absl::string_view type) {
  return absl::StrReplaceAll(type, {{"|", " or "},
                                    {"number", "a number"},
                                    {"integer", "a whole number"},
                                    {"array", "an array"},
                                    {"object", "an object"},
                                    {"value", "a value"}});
}

}  // namespace sluice
