#include "steps/totals/totals_compiler.h"

#include <optional>
#include <span>

#include "expr/parser.h"

namespace sluice {
namespace {

std::optional<Syntax> SyntaxOf(const std::string& source, StepBuilder& builder) {
  absl::StatusOr<Syntax> syntax =
      ParseExpression(source, builder.ContextOn("").limits.max_expression_depth);
  return syntax.ok() ? std::optional(*std::move(syntax)) : std::nullopt;
}

bool IsNamed(const v1::NamedExpression& field, StepBuilder& builder) {
  if (field.name().empty())
    builder.Refuse(&field.expression(), "a total needs a name, as in `spent: sum(total)`");
  return !field.name().empty();
}

}  // namespace

bool TotalsCompiler::HasTotal(const std::string& source) const {
  const std::optional<Syntax> syntax = SyntaxOf(source, builder_);
  return syntax && scope_.HasTotal(*syntax);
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
    if (call.type == TotalCall::Type::kRank) call.collations = builder_.collations();
    const size_t offset = call.code.data() - source.data();
    if (reach_ == Reach::kGroup && call.is_positional()) {
      builder_.Refuse(&source, ExplainMisplacedTotal(call.type), offset);
    } else if (reach_ == Reach::kEarlier && call.type == TotalCall::Type::kNext) {
      builder_.Refuse(&source, "`next` reads a later record, so it needs `over: all`", offset);
    }
  }
  if (path.is_root()) return expr;
  const std::string& name = names_.emplace_back(path.segments()[0].key.text());
  if (const std::optional<Syntax> syntax = SyntaxOf(source, builder_))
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

Value TotalFields::WriteInto(Value object, Evaluator& evaluator) const {
  for (const auto& [path, expr] : fields_) {
    const Value value = object.failed() ? object : expr->Eval(object, evaluator);
    if (value.failed()) return value;
    object = path.Write(object, value, evaluator);
  }
  return object;
}

}  // namespace sluice
