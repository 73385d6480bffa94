#include "expr/call.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/problem.h"
#include "base/wording.h"
#include "expr/cells.h"
#include "expr/enums.h"
#include "expr/unreadable.h"
#include "record/numbers/decimal.h"

namespace sluice {
namespace {

template <auto Run>
Value WithLocals(const Expr& body, Value first, Value second, Value record, Evaluator& evaluator) {
  if (!evaluator.Proceed()) return Value::Error();
  Evaluator::Values& locals = evaluator.locals();
  locals.push_back(first);
  locals.push_back(second);
  const Value result = (body.*Run)(record, evaluator);
  locals.pop_back();
  locals.pop_back();
  return result;
}

// A cell is read as a number where only that will do. It, or an enum, is bare where only its own
// kind will.
Value ReadFor(const Signature::Parameter& parameter, Value value, absl::string_view code,
              Evaluator& evaluator) {
  const bool takes_number = parameter.Accepts(Value::Number("0"));
  if (takes_number && parameter.Accepts(Value::PlainText(""))) return value;
  return takes_number && value.is_cell() ? AsNumber(value, code, evaluator) : value.Bare();
}

bool IsSecret(const Signature& signature, size_t index) {
  return index == 1 && signature.function->takes_secret;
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
    for (size_t i = 0; i < std::min(arguments_.size(), signature.parameters.size()); ++i) {
      prepared_[i] = fixed_[i].prepared.get();
      if (signature.function->preparers[i] != nullptr && prepared_[i] == nullptr) prepares_ = true;
      const Value constant = prepared_[i] != nullptr ? fixed_[i].value : arguments_[i]->folded();
      if (signature.parameters[i].deferred || fixed_[i].is_lambda) continue;
      if (!constant.is_nullish() && signature.parameters[i].Accepts(constant)) {
        constants_[i] =
            signature.parameters[i].whole ? Value::Binary(*ToInteger(constant.text())) : constant;
      } else {
        computed_.push_back(i);
      }
    }
  }

  Value Compute(Value record, Evaluator& evaluator) const override {
    Call call = NewCall(record, evaluator);
    return Run(call, [&](size_t i) {
      return NeedsNumber(i) ? arguments_[i]->ComputeNumber(record, evaluator)
                            : arguments_[i]->Compute(record, evaluator);
    });
  }

  Column ComputeAll(Rows rows, Evaluator& evaluator) const override {
    std::array<Column, kMaxArguments> columns;
    for (const size_t i : computed_) {
      if (NeedsNumber(i)) return Expr::ComputeAll(rows, evaluator);
      columns[i] = arguments_[i]->ComputeAll(rows, evaluator);
    }
    const auto for_each = [&](auto run) {
      return ForEachRow(rows, evaluator,
                        [&](Row row) { return evaluator.OnRow(row, [&] { return run(row); }); });
    };
    const auto run_in_full = [&](Row row) {
      Call call = NewCall({}, evaluator);
      return Run(call, [&](size_t i) { return columns[i][row]; });
    };
    if (prepares_ || computed_.size() != 1 || computed_.front() != 0) return for_each(run_in_full);
    // As a rule only the first argument changes from row to row, and needs nothing done to it.
    Call call = NewCall({}, evaluator);
    return for_each([&, parameter = signature_.parameters.front(),
                     function = signature_.function->run,
                     takes_binary = signature_.function->takes_binary](Row row) {
      const Value first = takes_binary ? columns[0][row] : Spelled(columns[0][row], call.arena());
      if (!first.is_bare() || first.is_nullish() || first.failed() || !parameter.Accepts(first))
          [[unlikely]]
        return run_in_full(row);
      call.values_[0] = first;
      return function(call);
    });
  }

 private:
  bool NeedsNumber(size_t index) const {
    return arguments_[index]->leaning() != Leaning::kNone &&
           !signature_.parameters[index].Accepts(Kind::kText);
  }

  [[gnu::always_inline]] Call NewCall(Value record, Evaluator& evaluator) const {
    Call call(code(), signature_, arguments_, constants_, prepared_, record, evaluator);
    call.probe_ = probe_;
    return call;
  }

  // `argument(i)` computes one.
  [[gnu::always_inline]] Value Run(Call& call, auto argument) const {
    Evaluator& evaluator = call.evaluator();
    for (const size_t i : computed_) {
      const Signature::Parameter& parameter = signature_.parameters[i];
      Value value = argument(i);
      if (!value.is_bare()) value = ReadFor(parameter, value, arguments_[i]->code(), evaluator);
      if (i > 0 || !signature_.function->takes_binary) value = Spelled(value, evaluator.arena());
      if (value.failed())
        return IsSecret(signature_, i) ? call.Fail("can't compute its key") : value;
      if (value.is_nullish() && parameter.optional) continue;
      call.values_[i] = value;
      if (parameter.Accepts(value)) continue;
      return i == 0 && value.is_nullish() ? Value::Null()
                                          : call.Wrong(i, TypePhrase(parameter.type));
    }
    return prepares_ ? PrepareAndRun(call) : signature_.function->run(call);
  }

  [[gnu::noinline]] Value PrepareAndRun(Call& call) const {
    const Function& function = *signature_.function;
    Evaluator& evaluator = call.evaluator();
    std::array<std::shared_ptr<const Prepared>, kMaxArguments> computed;
    for (size_t i = 0; i < arguments_.size(); ++i) {
      if (function.preparers[i] == nullptr || prepared_[i] != nullptr || !call.has(i)) continue;
      computed[i] = evaluator.Prepare(function.preparers[i], call.text(i));
      call.prepared_[i] = computed[i].get();
      if (computed[i] != nullptr) continue;
      const Value error = call.Unparsable(i, "failed: ", evaluator.cause());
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
  if (values_[index].is_binary()) return values_[index].coefficient();
  return has(index) ? ToInteger(text(index)).value_or(0) : if_left_out;
}

Value Call::Apply(size_t element) const {
  const Value item = values_[0].items()[element];
  return arguments_.size() < 2 ? item : Run(1, item, Value::Binary(static_cast<int64_t>(element)));
}

Value Call::ApplyForNumber(size_t element) const {
  const Value item = values_[0].items()[element];
  if (arguments_.size() < 2) return AsNumber(item);
  return AsNumber(WithLocals<&Expr::ComputeNumber>(
      *arguments_[1], item, Value::Binary(static_cast<int64_t>(element)), record_, evaluator_));
}

Value Call::Run(size_t index, Value first, Value second) const {
  return WithLocals<&Expr::Compute>(*arguments_[index], first, second, record_, evaluator_);
}

bool Call::EvalAll(ValueList& values) const {
  values.push_back(values_[0]);
  const Signature::Parameter& parameter = signature_.parameters.back();
  for (size_t i = 1; i < arguments_.size(); ++i) {
    const Value value = values.emplace_back(Eval(i));
    if (value.failed()) return false;
    if (value.is_nullish() || parameter.Accepts(value)) continue;
    Wrong(i, TypePhrase(parameter.type), value);
    return false;
  }
  return true;
}

Value Call::Holds(size_t element) const {
  const Value item = values_[0].items()[element];
  if (arguments_.size() >= 2) {
    return WithLocals<&Expr::Test>(
        *arguments_[1], item, Value::Binary(static_cast<int64_t>(element)), record_, evaluator_);
  }
  const Value holds =
      item.is_cell() ? ReadCellAs(Kind::kBool, item, arguments_[0]->code(), evaluator_) : item;
  if (holds.failed()) return holds;
  if (holds.is_bool() || holds.is_null()) return Value::Bool(holds.is_true());
  return Fail(absl::StrCat("needs a function, or elements that are true or false, but met ",
                           Describe(item)));
}

Value Call::Unreadable(size_t index, Value value) const {
  return FailAsUnreadable(value, arguments_[index]->code(), evaluator_);
}

Value Call::Readable(Value result) const { return AsResult(result, code_, evaluator_); }

Value Call::ToOrder(Value value) const {
  if (probe_ && value.is_text()) evaluator_.observations().SeeOrdered(*probe_, value.text());
  return Orderable(Unambiguous(value, code_, evaluator_), code_, evaluator_);
}

Value Call::Text(absl::string_view text) const {
  return Fits(text.size()) ? Checked(Value::CopyText(text, arena())) : Value::Error();
}

Value Call::Fail(absl::string_view predicate) const {
  return evaluator_.Fail(absl::StrCat(Code(code_), " ", predicate));
}

Value Call::Unparsable(size_t index, absl::string_view predicate, absl::string_view why) const {
  if (!evaluator_.bindings().secrets.MayBeIn(text(index)))
    return Fail(absl::StrCat(predicate, why));
  return Fail(
      absl::StrCat(predicate, "the cause may quote a key, so it is hidden ", Secrets::kStandIn));
}

Value Call::Wrong(size_t index, absl::string_view wanted, Value value) const {
  if (IsSecret(signature_, index))
    return Fail(
        absl::StrCat("needs ", wanted, " as its key, but that is ", KindPhrase(value.kind())));
  const Expr& argument = *arguments_[index];
  std::string hint = value.is_missing() ? argument.HintForMissing(record_, evaluator_) : "";
  if (wanted == "text" && value.is_number()) hint = "; convert it with `text(…)`";
  if (wanted == "a number" && value.is_text()) {
    hint = signature_.ParameterAt(index).name == "seconds" ? "; read it with `time(…)`"
                                                           : "; convert it with `number(…)`";
  }
  return Fail(absl::StrCat("needs ", wanted, ", but ", argument.Is(value), hint));
}

Value RunLambda(const Expr& body, Value first, Value second, Value record, Evaluator& evaluator) {
  return WithLocals<&Expr::Compute>(body, first, second, record, evaluator);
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
