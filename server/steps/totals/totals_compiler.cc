#include "steps/totals/totals_compiler.h"

#include <algorithm>
#include <span>

#include "base/wording.h"

namespace sluice {
namespace {

constexpr size_t kMostFlat = 32;

bool ReadsFields(const Syntax& node, const TotalScope& scope) {
  if (node.type == Syntax::Type::kCall && scope.TotalOf(node) != nullptr) return false;
  return node.type == Syntax::Type::kName || node.type == Syntax::Type::kRecord ||
         node.type == Syntax::Type::kLambda ||
         std::ranges::any_of(node.parts,
                             [&](const Syntax& part) { return ReadsFields(part, scope); });
}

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
  const absl::StatusOr<Syntax>& syntax = builder_.Parse(source);
  reads_fields_ = !syntax.ok() || ReadsFields(*syntax, scope_);
  if (syntax.ok()) scope_.AddTotal(name, *syntax);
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
  if (!compiler.builder().Require(!field.expression().empty(), field.name())) return;
  fields_.emplace_back(path, compiler.Compile(field.expression(), path));
  const std::optional<FieldColumn> column = compiler.builder().ColumnOf(path);
  is_flat_ = is_flat_ && !compiler.reads_fields();
  if (column && columns_.size() < kMostFlat &&
      std::ranges::count(columns_, column->number, &FieldColumn::number) == 0)
    columns_.push_back(*column);
}

void FollowTotals(const NamedExpressions& totals, const Shape& records, Flow& flow) {
  for (const v1::NamedExpression& total : totals)
    flow.Write(total.name(), flow.Expression(total.expression(), flow.record(), &records));
}

Value TotalFields::WriteInto(Value object, Evaluator& evaluator) const {
  // New fields that need none of the others are added at once.
  FieldList added;
  size_t done = 0;
  for (size_t bytes = object.json_size(); done < flat_columns().size() && object.is_object();
       ++done) {
    const Value name = columns_[done].path.only_name();
    if (object.FindField(name.text()) != nullptr) break;
    const Value value = Spelled(FlatValue(done, evaluator), evaluator.arena());
    if (value.failed()) return value;
    if (value.is_missing()) continue;
    added.push_back({name, value});
    bytes += columns_[done].json_prefix.size() + value.json_size();
    if (bytes <= evaluator.limits().max_record && value.depth() < evaluator.limits().max_depth)
      continue;
    if (evaluator.Checked(object.Extended(added, evaluator.arena()), fields_[done].first.code())
            .failed())
      return Value::Error();
  }
  if (!added.empty()) object = object.Extended(added, evaluator.arena());
  for (const auto& [path, expr] : std::span(fields_).subspan(done)) {
    const Value value = object.failed() ? object : expr->Eval(object, evaluator);
    if (value.failed()) return value;
    object = path.Write(object, value, evaluator);
  }
  return object;
}

}  // namespace sluice
