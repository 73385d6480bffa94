#include "steps/step_builder.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/wording.h"
#include "codec/typed/messages.h"
#include "expr/nodes.h"
#include "expr/syntax/fault.h"
#include "expr/syntax/lexer.h"
#include "script/pool.h"
#include "steps/totals/accumulator.h"

namespace sluice {

IndexSpec StepTraits::Index::Bind(std::span<const Value> values) const {
  return {RowExpressions::Bind(key, params, values), RowExpressions::Bind(agreed, params, values),
          RowExpressions::Bind(time, params, values)};
}

void StepBuilder::MakeRecords(typing::Effect effect) {
  traits_.writes.AddAll();
  traits_.makes_new_records = traits_.drops_other_fields = true;
  traits_.effect = std::move(effect);
}

StepTraits StepBuilder::Finish() {
  if (traits_.effect == nullptr) {
    traits_.effect = [expressions = std::move(expressions_), outputs = std::move(outputs_),
                      writes = !traits_.writes.is_empty()](Flow& flow) {
      for (const std::string* source : expressions) flow.Read(*source);
      for (const std::string* name : outputs) flow.Output(*name);
      if (writes) flow.Become({});
    };
  }
  return std::move(traits_);
}

void StepBuilder::ScopeBy(const ExprList& key) {
  traits_.scope = key.empty() ? StepTraits::Scope::kGlobal : StepTraits::Scope::kKeyed;
  traits_.key = PartsOf(key);
}

void StepBuilder::GroupBy(const ExprList& key, const Grouping& grouping, bool have_members) {
  group_key_ = PartsOf(key);
  grouping_ = grouping;
  grouping_.keeps_only_groups = true;
  // Only all the records can show that they are sorted, or what links them.
  if (grouping.is_sorted || grouping.matches_any_part) {
    ScopeBy({});
  } else {
    ScopeBy(key);
  }
  traits_.blanks_differ = grouping.blanks_differ;
  traits_.is_ordered = grouping.is_sorted;
  traits_.gathers = !grouping.is_sorted && !grouping.passes_records;
  traits_.regroups = !grouping.passes_records;

  using enum StepTraits::State;
  traits_.state = key.empty() || grouping.is_sorted ? kBounded : kPerKey;
  if (!grouping.is_sorted && (have_members || grouping.matches_any_part))
    traits_.state = kPerRecord;
  if (!grouping.window) return;
  traits_.is_ordered = true;
  traits_.state = std::max(traits_.state, kPerKey);
  if (!grouping.window->lateness) return;
  traits_.gathers = false;
  FollowClock();
}

void StepBuilder::FollowClock() {
  traits_.scope = StepTraits::Scope::kGlobal;
  traits_.key.clear();
  traits_.state = StepTraits::State::kBounded;
}

void StepBuilder::Refuse(const void* where, std::string message, size_t offset) {
  parts_.problems.emplace_back(where, ProblemOf(FaultAt(offset, std::move(message))));
}

void StepBuilder::Refuse(const std::string& source, const absl::Status& fault) {
  Problem& problem = parts_.problems.emplace_back(&source, ProblemOf(fault)).second;
  if (problem.kind != ProblemKind::kLimit) problem.kind = ProblemKind::kPipeline;
}

bool StepBuilder::Require(bool present, absl::string_view field) {
  if (!present) Refuse(absl::StrCat(Code(field), " is required"));
  return present;
}

CompileContext StepBuilder::Context() {
  CompileContext context = ContextOn("record");
  context.reads = &traits_.reads;
  context.parent_reads = parent_reads_;
  if (!is_inner()) context.columns = &parts_.columns;
  return context;
}

CompileContext StepBuilder::ContextOn(absl::string_view noun) {
  CompileContext context{parts_.limits, parts_.arena, parts_.params,  parts_.footprint,
                         &parts_.trees, AllTotals(),  &parts_.probes, noun};
  context.folded = &traits_.folded;
  context.hmac_keys = &parts_.hmac_keys;
  return context;
}

const absl::StatusOr<Syntax>& StepBuilder::Parse(const std::string& source) {
  return parts_.trees.Parse(source, parts_.limits.max_expression_depth);
}

ExprPtr StepBuilder::Compile(const std::string& source, const CompileContext& context,
                             absl::string_view advice) {
  if (context.reads != nullptr && context.totals == nullptr) expressions_.push_back(&source);
  absl::StatusOr<ExprPtr> expr = CompileExpression(source, context);
  if (expr.ok()) return *std::move(expr);
  Refuse(&source, absl::StrCat(expr.status().message(), advice), OffsetOfFault(expr.status()));
  return MakeConstant("", Value::Null());
}

ExprPtr StepBuilder::CompileValue(const std::string& source, absl::string_view advice_for_text) {
  CompileContext context = Context();
  context.may_be_text = true;
  const bool looks_like_text = source.find_first_of("\"'()[]{}$*/+<>=?") == std::string::npos;
  return Compile(source, context, looks_like_text ? advice_for_text : "");
}

ExprPtr StepBuilder::Lambda(const std::string& source, absl::string_view field) {
  if (Require(!source.empty(), field)) {
    absl::StatusOr<ExprPtr> body = CompileLambda(source, Context());
    if (body.ok()) return *std::move(body);
    Refuse(source, body.status());
  }
  return MakeConstant("", Value::Null());
}

ExprPtr StepBuilder::Expression(const std::string& source, absl::string_view field) {
  return Require(!source.empty(), field) ? Compile(source, Context())
                                         : MakeConstant("", Value::Null());
}

std::unique_ptr<const JsonPath> StepBuilder::Query(const std::string& source,
                                                   absl::string_view field) {
  if (!Require(!source.empty(), field)) return nullptr;
  absl::StatusOr<std::unique_ptr<const JsonPath>> path = JsonPath::Compile(source, parts_.limits);
  if (path.ok()) {
    parts_.footprint += (*path)->bytes();
    (*path)->AddTo(traits_.reads);
    parts_.trees.NoteQuery(source, (*path)->query());
    return *std::move(path);
  }
  Refuse(source, path.status());
  return nullptr;
}

std::string StepBuilder::Table(const std::string& name) {
  if (Require(!name.empty(), "table")) traits_.tables.push_back(&name);
  return name;
}

void StepBuilder::Script(const std::string& code) {
  traits_.has_script = true;
  traits_.reads.AddAll();
  if (!Require(!code.empty(), "code")) return;
  if (const absl::Status fault = parts_.scripts.CheckSyntax(code); !fault.ok()) Refuse(code, fault);
}

ExprList StepBuilder::Expressions(const Strings& sources) {
  ExprList expressions;
  for (const std::string& source : sources) expressions.push_back(Key(source, "key"));
  return expressions;
}

ExprPtr StepBuilder::Key(const std::string& source, absl::string_view field) {
  ExprPtr key = Expression(source, field);
  if (const Value fixed = key->constant(); fixed.is_text()) {
    AddProbe({.before = absl::StrCat("the key ", Code(source),
                                     " is the same text for every record; for the field, write ",
                                     Code(SpellField("", fixed.text()))),
              .always = true});
  }
  return key;
}

Path StepBuilder::ParsePath(const std::string& source) {
  absl::StatusOr<Path> path = CompilePath(source, Context());
  if (!path.ok()) {
    Refuse(source, path.status());
  } else if (path->is_root()) {
    Refuse(&source, "`$` is the whole record, but a field is needed here");
  }
  return path.value_or(Path());
}

Path StepBuilder::Field(const std::string& source) {
  Path path = ParsePath(source);
  path.AddWayTo(traits_.reads);
  if (!path.is_fixed()) traits_.reads.AddAll();
  path.AddTo(traits_.writes);
  return path;
}

std::optional<FieldColumn> StepBuilder::ColumnOf(const Path& path) {
  if (!path.only_name().is_text()) return std::nullopt;
  return FieldColumn(path.only_name(), parts_.columns, parts_.arena);
}

FieldColumn StepBuilder::ColumnNamed(absl::string_view name) {
  return {Value::CopyText(name, parts_.arena), parts_.columns, parts_.arena};
}

std::optional<Path> StepBuilder::OptionalField(const std::string& source) {
  return source.empty() ? std::nullopt : std::optional(Field(source));
}

void StepBuilder::CheckFits(const Path& path, const std::vector<Path>& others, const void* where) {
  // Past this many, looking for overlaps would cost more than it is worth.
  constexpr size_t kMaxFields = 10'000;
  if (path.is_root()) return;
  if (others.size() == kMaxFields)
    Refuse(where, absl::StrCat("a step can list at most ", kMaxFields, " fields"));
  if (others.size() >= kMaxFields) return;
  if (!path.is_buildable()) {
    return Refuse(where, absl::StrCat(Code(path.code()),
                                      " can't be written into a new record, because "
                                      "of its index; give the value a name of its own"));
  }
  const auto other =
      std::ranges::find_if(others, [&](const Path& p) { return !p.is_root() && p.Overlaps(path); });
  if (other == others.end()) return;
  Refuse(where, other->code() == path.code()
                    ? absl::StrCat(Code(path.code()), " is repeated")
                    : absl::StrCat(Code(path.code()), " overlaps ", Code(other->code())));
}

Value StepBuilder::Constant(const v1::Value& message) {
  const absl::StatusOr<Value> value = FromProto(message, parts_.arena);
  if (!value.ok()) Refuse(&message, std::string(value.status().message()));
  if (absl::string_view name = message.string_value();
      absl::ConsumePrefix(&name, "$") && std::ranges::count(parts_.params, name) > 0) {
    AddProbe({.before = absl::StrCat(
                  Code(message.string_value()),
                  " is plain text here; only an expression, as in `set`, reads a parameter"),
              .always = true});
  }
  return value.value_or(Value::Null());
}

OutputId StepBuilder::NamedOutput(const std::string& name) {
  if (name.empty()) return OutputId::kNone;
  if (name == "rejects")
    Refuse(&name, "the output `rejects` is for record errors; choose another name");
  std::vector<std::string>& names = parts_.outputs;
  const auto id =
      static_cast<OutputId>(std::find(names.begin(), names.end(), name) - names.begin());
  if (static_cast<size_t>(id) == names.size()) names.push_back(name);
  traits_.outputs.push_back(id);
  outputs_.push_back(&name);
  return id;
}

void StepBuilder::DeclareTotal(const std::string& name) {
  if (!IsName(name))
    Refuse(&name, absl::StrCat(Code(name), " is not a plain name, such as `before`"));
  if (std::ranges::count(parts_.totals, name) > 0) {
    Refuse(&name, absl::StrCat("another total is already called ", Code(name)));
  }
  parts_.totals.push_back(name);
}

size_t StepBuilder::AddProbe(Probe probe) {
  parts_.probes.push_back(std::move(probe));
  return parts_.probes.size() - 1;
}

StepTraits::Key PartsOf(const ExprList& expressions) {
  StepTraits::Key key;
  for (const ExprPtr& expr : expressions) key.push_back(expr.get());
  return key;
}

std::vector<absl::string_view> CodesOf(const ExprList& expressions) {
  std::vector<absl::string_view> codes;
  for (const ExprPtr& expression : expressions) codes.push_back(expression->code());
  return codes;
}

}  // namespace sluice
