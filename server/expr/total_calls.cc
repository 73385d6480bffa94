#include "expr/total_calls.h"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "expr/syntax/fault.h"
#include "expr/syntax/parser.h"

namespace sluice {
namespace {

// Gives null for false, which `count` then skips.
class NullIfFalse final : public Expr {
 public:
  explicit NullIfFalse(ExprPtr operand) : Expr(operand->code()), operand_(std::move(operand)) {}

  Value Compute(Value record, Evaluator& evaluator) const override {
    const Value value = operand_->Compute(record, evaluator);
    return value.is_bool() && !value.is_true() ? Value::Null() : value;
  }

 private:
  ExprPtr operand_;
};

// Gives null unless the condition has the outcome that decides `any` or `all`.
class NullUnlessOutcome final : public Expr {
 public:
  NullUnlessOutcome(ExprPtr condition, bool outcome)
      : Expr(condition->code()), condition_(std::move(condition)), outcome_(outcome) {}

  Value Compute(Value record, Evaluator& evaluator) const override {
    const Value holds = condition_->Test(record, evaluator);
    return holds.failed() || holds.is_true() == outcome_ ? holds : Value::Null();
  }

 private:
  ExprPtr condition_;
  bool outcome_;
};

bool MentionsName(const Syntax& node, absl::string_view name) {
  return (node.type == Syntax::Type::kName && node.text == name) ||
         std::ranges::any_of(node.parts,
                             [&](const Syntax& part) { return MentionsName(part, name); });
}

}  // namespace

std::string TotalCall::FaultInSetting(Value value) const {
  const auto fault = [&](absl::string_view rule) {
    if (!setting->folded().is_missing()) return absl::StrCat(rule, ", not ", Code(setting->code()));
    return absl::StrCat(rule, ", but ", setting->Is(value));
  };
  if (total->setting == Total::Setting::kSeparator)
    return value.is_text() ? "" : fault("a separator must be text");
  if (total->setting == Total::Setting::kPercentage) {
    const bool is_percentage = value.is_number() && CompareNumbers(value.text(), "0") >= 0 &&
                               CompareNumbers(value.text(), "100") <= 0;
    return is_percentage ? "" : fault("a percentile must be a number from 0 to 100");
  }
  const bool is_distance = value.is_number() && ToInteger(value.text()).value_or(0) > 0;
  return is_distance ? "" : fault("a number of records must be whole, and 1 or more");
}

bool IsFraction(Value setting) {
  return setting.is_number() && CompareNumbers(setting.text(), "0") > 0 &&
         CompareNumbers(setting.text(), "1") < 0;
}

const Total* FindTotal(std::span<const Total> known, absl::string_view name) {
  const auto found = std::ranges::find(known, name, &Total::name);
  return found == known.end() ? nullptr : &*found;
}

absl::StatusOr<size_t> CountInputs(const Total& total, const Syntax& call) {
  const size_t most = std::ranges::count(total.form, ',') + 1;
  const size_t count = call.parts.size();
  if (count <= most && count + std::ranges::count(total.form, '?') >= most)
    return std::min(count, total.setting == Total::Setting::kNone ? most : most - 1);
  if (!total.misuse.empty()) return FaultAt(call.begin, std::string(total.misuse));
  return FaultAt(call.begin, absl::StrCat("over a group, ", Code(total.name()), " is written ",
                                          Code(total.form), "; calls inside that run over arrays"));
}

ExprPtr AsInputOf(const Total& total, ExprPtr argument, bool is_path) {
  using enum Total::Takes;
  if (total.takes == kPresence && !is_path)
    return std::make_unique<NullIfFalse>(std::move(argument));
  if (total.takes == kTruth || total.takes == kUntruth)
    return std::make_unique<NullUnlessOutcome>(std::move(argument), total.takes == kTruth);
  return argument;
}

std::string ExplainMisplacedTotal(const Total& total) {
  const std::string name = Code(total.name());
  if (total.covers != Total::Covers::kGroup)
    return absl::StrCat(name, " works only in `annotate`, and not inside a total or a lambda");
  return absl::StrCat(name, " works only as the outermost call of a total",
                      total.has_likeness ? "; for an array, use `length`, `distinct` or `map`"
                                         : ", in `aggregate`, `annotate`, `spread` or `tally`");
}

std::string SuggestTotal(std::span<const Total> known, absl::string_view name) {
  constexpr auto kForeignNames = std::to_array<std::pair<absl::string_view, absl::string_view>>({
      {"lag", "previous(x)"},
      {"lead", "next(x)"},
      {"row_number", "count()"},
      {"mean", "avg(x)"},
      {"quantile", "percentile(x, 95)"},
      {"quantile_cont", "percentile(x, 95)"},
      {"arg_min", "min_by(x, key)"},
      {"arg_max", "max_by(x, key)"},
  });
  for (const auto& [foreign, own] : kForeignNames) {
    if (name == foreign) return absl::StrCat("; did you mean ", Code(own), "?");
  }
  if (name == "dense_rank") return "; after `sort: x`, use `count_distinct(x)` with `over: so_far`";
  if (name.size() == 3 && name[0] == 'p' && absl::ascii_isdigit(name[1]) &&
      absl::ascii_isdigit(name[2]))
    return absl::StrCat("; did you mean `percentile(x, ", name.substr(1), ")`?");
  std::vector<std::string> names;
  names.reserve(known.size());
  for (const Total& total : known) names.emplace_back(total.name());
  return DidYouMean(name, names);
}

void TotalScope::AddTotal(const std::string& name, const Syntax& total) {
  // After `n: list(n)`, a total of `n` still reads the records' field.
  const Array most = MentionsName(total, name) ? Array::kPerhaps : Array::kSurely;
  const Array array = std::min(Classify(total), most);
  names_[name] = array;
}

const Total* TotalScope::TotalOf(const Syntax& call) const {
  const Total* const total = FindTotal(known_, call.text);
  const Signature* const function = FindFunction(call.text);
  if (total == nullptr || call.parts.empty() || function == nullptr) return total;
  if (call.parts.back().type == Syntax::Type::kLambda) return nullptr;
  // The function needs a lambda where the total has its key.
  if (!function->Takes(1) && function->parameters[1].takes_lambda) return total;
  // An array is never a condition, but `sum(first(prices))` may well be a sum over the records.
  const Array enough = total->gives == Gives::kBoolean ? Array::kPerhaps : Array::kSurely;
  return Classify(call.parts.front()) >= enough ? nullptr : total;
}

bool TotalScope::HasTotal(const Syntax& expression) const {
  if (expression.type == Syntax::Type::kLambda) return false;
  return (expression.type == Syntax::Type::kCall && TotalOf(expression) != nullptr) ||
         std::ranges::any_of(expression.parts, [&](const Syntax& part) { return HasTotal(part); });
}

TotalScope::Array TotalScope::Classify(const Syntax& node) const {
  const auto of_parts = [&](size_t first) {
    Array most = Array::kNo;
    for (size_t i = first; i < node.parts.size(); ++i)
      most = std::max(most, Classify(node.parts[i]));
    return most;
  };
  switch (node.type) {
    case Syntax::Type::kName: {
      const auto found = names_.find(node.text);
      return found == names_.end() ? Array::kNo : found->second;
    }
    case Syntax::Type::kIndex:
    case Syntax::Type::kSpread:
      return node.parts.empty() ? Array::kNo : Classify(node.parts[0]);
    case Syntax::Type::kBinary:
      return node.text == "??" ? of_parts(0) : Array::kNo;
    case Syntax::Type::kConditional:
      return of_parts(1);
    case Syntax::Type::kParam:
    case Syntax::Type::kArray:
      return std::max(Array::kPerhaps, of_parts(0));
    case Syntax::Type::kCall:
      break;
    default:
      return Array::kNo;
  }
  if (const Total* const total = TotalOf(node)) {
    if (total->gives == Gives::kElements) return Array::kSurely;
    const bool picks_an_input =
        total->gives == Gives::kElement && total->covers == Total::Covers::kGroup;
    return picks_an_input ? Array::kPerhaps : Array::kNo;
  }
  const Signature* const function = FindFunction(node.text);
  const Gives gives = function == nullptr ? Gives::kAny : function->gives;
  const bool is_scalar =
      gives == Gives::kText || gives == Gives::kNumber || gives == Gives::kBoolean;
  return is_scalar ? Array::kNo : of_parts(0);
}

}  // namespace sluice
