#include "expr/total_calls.h"

#include <algorithm>
#include <array>
#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "expr/fault.h"
#include "expr/function.h"
#include "expr/parser.h"

namespace sluice {
namespace {

using TotalType = TotalCall::Type;

struct TotalForm {
  absl::string_view name;
  absl::string_view arguments = "(x)";
  size_t least = 1;
  size_t most = 1;
  size_t inputs = 1;
};

// In the order of TotalCall::Type.
constexpr auto kTotalForms = std::to_array<TotalForm>({
    {.name = "count", .least = 0},
    {"count_distinct"},
    {"sum"},
    {"avg"},
    {"stddev"},
    {"median"},
    {"percentile", "(x, p)", 2, 2},
    {"min"},
    {"max"},
    {"min_by", "(x, key)", 2, 2, 2},
    {"max_by", "(x, key)", 2, 2, 2},
    {"any", "(condition)"},
    {"all", "(condition)"},
    {"first"},
    {"last"},
    {"list"},
    {"join", "(x, separator)", 2, 2},
    {"previous", "(x, n?)", 1, 2},
    {"next", "(x, n?)", 1, 2},
    {"rank"},
});
static_assert(kTotalForms.size() == static_cast<size_t>(TotalType::kRank) + 1);

const TotalForm& FormOf(TotalType type) { return kTotalForms[static_cast<size_t>(type)]; }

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
  if (type == Type::kJoin) return value.is_text() ? "" : fault("a separator must be text");
  if (type == Type::kPercentile) {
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

std::optional<TotalType> FindTotal(absl::string_view name) {
  const auto* form = std::ranges::find(kTotalForms, name, &TotalForm::name);
  if (form == kTotalForms.end()) return std::nullopt;
  return static_cast<TotalType>(form - kTotalForms.begin());
}

absl::StatusOr<size_t> CountInputs(TotalType type, const Syntax& call) {
  const TotalForm& form = FormOf(type);
  const size_t count = call.parts.size();
  if (count >= form.least && count <= form.most) return std::min(count, form.inputs);
  if (type == TotalType::kRank)
    return FaultAt(call.begin,
                   "to rank by `x`, put `sort: x` before this step, and write `rank(x)`");
  return FaultAt(call.begin, absl::StrCat("over a group, ", Code(form.name), " is written ",
                                          Code(absl::StrCat(form.name, form.arguments)),
                                          "; calls inside that run over arrays"));
}

ExprPtr AsInputOf(TotalType type, ExprPtr argument, bool is_path) {
  if (type == TotalType::kCount && !is_path)
    return std::make_unique<NullIfFalse>(std::move(argument));
  if (type == TotalType::kAny || type == TotalType::kAll)
    return std::make_unique<NullUnlessOutcome>(std::move(argument), type == TotalType::kAny);
  return argument;
}

std::string ExplainMisplacedTotal(TotalType type) {
  const std::string name = Code(FormOf(type).name);
  if (type >= TotalType::kPrevious)
    return absl::StrCat(name, " works only in `annotate`, and not inside a total or a lambda");
  const bool has_likeness =
      type == TotalType::kCount || type == TotalType::kCountDistinct || type == TotalType::kList;
  return absl::StrCat(name, " works only as the outermost call of a total",
                      has_likeness ? "; for an array, use `length`, `distinct` or `map`"
                                   : ", in `aggregate`, `annotate`, `spread` or `tally`");
}

std::string SuggestTotal(absl::string_view name) {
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
  names.reserve(kTotalForms.size());
  for (const TotalForm& form : kTotalForms) names.emplace_back(form.name);
  return DidYouMean(name, names);
}

void TotalScope::AddTotal(const std::string& name, const Syntax& total) {
  // After `n: list(n)`, a total of `n` still reads the records' field.
  const Array most = MentionsName(total, name) ? Array::kPerhaps : Array::kSurely;
  const Array array = std::min(Classify(total), most);
  names_[name] = array;
}

std::optional<TotalType> TotalScope::TypeOf(const Syntax& call) const {
  const std::optional<TotalType> type = FindTotal(call.text);
  if (!type || call.parts.empty() || FindFunction(call.text) == nullptr) return type;
  if (call.parts.back().type == Syntax::Type::kLambda) return std::nullopt;
  // The function has a lambda where the total has its key.
  if (type == TotalType::kMinBy || type == TotalType::kMaxBy) return type;
  // An array is never a condition, but `sum(first(prices))` may well be a sum over the records.
  const bool takes_condition = type == TotalType::kAny || type == TotalType::kAll;
  const Array enough = takes_condition ? Array::kPerhaps : Array::kSurely;
  return Classify(call.parts.front()) >= enough ? std::nullopt : type;
}

bool TotalScope::HasTotal(const Syntax& expression) const {
  if (expression.type == Syntax::Type::kLambda) return false;
  return (expression.type == Syntax::Type::kCall && TypeOf(expression)) ||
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
  const std::optional<TotalType> type = TypeOf(node);
  if (type == TotalType::kList) return Array::kSurely;
  if (type) {
    const bool picks_an_input = (type >= TotalType::kMin && type <= TotalType::kMaxBy) ||
                                type == TotalType::kFirst || type == TotalType::kLast;
    return picks_an_input ? Array::kPerhaps : Array::kNo;
  }
  constexpr auto kGiveNoArray = std::to_array<absl::string_view>(
      {"all", "any", "avg", "contains", "ends_with", "has", "is_blank", "join", "length", "matches",
       "starts_with", "sum"});
  return std::ranges::count(kGiveNoArray, node.text) > 0 ? Array::kNo : of_parts(0);
}

}  // namespace sluice
