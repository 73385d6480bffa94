#include "steps/totals/totals_compiler.h"

#include <span>

#include "base/wording.h"

namespace sluice {
namespace {

bool IsNamed(const v1::NamedExpression& field, StepBuilder& builder) {
  if (field.name().empty())
    builder.Refuse(&field.expression(), "a total needs a name, as in `spent: sum(total)`");
  return !field.name().empty();
}

}  // namespace

bool TotalsCompiler::HasTotal(const std::string& source) const {
  const absl::StatusOr<Syntax>& syntax = builder_.Parse(source);
  return syntax.ok() && scope_.HasTotal(*syntax);
}

void TotalsCompiler::AddKey(const Path& path) {
  if (!path.is_root()) scope_.AddKey(names_.emplace_back(path.segments()[0].key.text()));
}

ExprPtr TotalsCompiler::Compile(const std::string& source, const Path& path) {
  CompileContext context = builder_.Context();
  context.totals = &calls_;
  context.total_scope = &scope_;
  if (reach_ == Reach::kGroup) context.fields = &names_;
  const size_t earlier_calls = calls_.size();
  ExprPtr expr = builder_.Compile(source, context);
  for (TotalCall& call : std::span(calls_).subspan(earlier_calls)) {
    call.collations = builder_.collations();
    const size_t offset = call.code.data() - source.data();
    if (reach_ == Reach::kGroup && call.is_positional()) {
      builder_.Refuse(&source, ExplainMisplacedTotal(*call.total), offset);
    } else if (reach_ == Reach::kEarlier && call.total->covers == Total::Covers::kLater) {
      builder_.Refuse(&source,
                      Code(call.total->name()) + " reads a later record, so it needs `over: all`",
                      offset);
    }
  }
  if (path.is_root()) return expr;
  const std::string& name = names_.emplace_back(path.segments()[0].key.text());
  if (const absl::StatusOr<Syntax>& syntax = builder_.Parse(source); syntax.ok())
    scope_.AddTotal(name, *syntax);
  return expr;
}

TotalFields::TotalFields(const NamedExpressions& totals, std::vector<Path> keys,
                         TotalsCompiler& compiler) {
  StepBuilder& builder = compiler.builder();
  for (const Path& key : keys) compiler.AddKey(key);
  for (const v1::NamedExpression& total : totals) {
    if (!IsNamed(total, builder)) continue;
    const Path path = builder.ParsePath(total.name());
    builder.CheckFits(path, keys, &total.name());
    keys.push_back(path);
    Add(total, path, compiler);
  }
}

TotalFields::TotalFields(const NamedExpressions& set, TotalsCompiler& compiler) {
  for (const v1::NamedExpression& field : set) {
    if (IsNamed(field, compiler.builder()))
      Add(field, compiler.builder().Field(field.name()), compiler);
  }
}

void TotalFields::Add(const v1::NamedExpression& field, const Path& path,
                      TotalsCompiler& compiler) {
  if (compiler.builder().Require(!field.expression().empty(), field.name()))
    fields_.emplace_back(path, compiler.Compile(field.expression(), path));
}

void FollowTotals(const NamedExpressions& totals, const Shape& records, Flow& flow) {
  for (const v1::NamedExpression& total : totals)
    flow.Write(total.name(), flow.Expression(total.expression(), flow.record(), &records));
}

Value TotalFields::WriteInto(Value object, Evaluator& evaluator) const {
  for (const auto& [path, expr] : fields_) {
    const Value value = object.failed() ? object : expr->Eval(object, evaluator);
    if (value.failed()) return value;
    object = path.Write(object, value, evaluator);
  }
  return object;
}

}  // namespace sluice
