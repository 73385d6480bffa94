#include "expr/compiler.h"

#include <algorithm>
#include <array>
#include <functional>
#include <span>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "expr/call.h"
#include "expr/function.h"
#include "expr/nodes.h"
#include "expr/regex/replacement.h"
#include "expr/syntax/fault.h"
#include "expr/syntax/parser.h"
#include "re2/re2.h"
#include "record/json/json_text.h"

namespace sluice {
namespace {

using Type = Syntax::Type;

// An array whose elements are only counted or given to lambdas.
struct VisitedArray {
  // Where it lies, if that is known: in a lambda's parameter, or else in the record.
  std::optional<Path> path;
  std::optional<size_t> local;
  // What the lambdas read of each element.
  FieldSet reads;
};

// A lambda's parameter.
struct Local {
  std::string name;
  FieldSet reads;
};

// What surrounds a part of an expression.
struct Setting {
  bool expects_missing = false;
  bool is_compared = false;         // With `==`, where a bare name may be text without its quotes.
  bool is_pattern = false;          // It is a pattern or a replacement, or a piece of one.
  VisitedArray* visited = nullptr;  // Set if that is all that happens to its result.
};

bool IsPath(const Syntax& node) {
  return node.type == Type::kRecord || node.type == Type::kName || node.type == Type::kIndex;
}

// Whether it is made of literals, parameters and operators alone.
bool IsSameForAll(const Syntax& node) {
  return node.type != Type::kRecord && node.type != Type::kName && node.type != Type::kCall &&
         (node.type != Type::kParam || node.text != "parent") &&
         std::ranges::all_of(node.parts, IsSameForAll);
}

void FindKeySources(const Syntax& key, const std::vector<std::string>& params, KeySources& found) {
  const auto param = std::ranges::find(params, key.text);
  if (key.type == Type::kParam && param != params.end())
    found.params.insert(param - params.begin());
  if (key.type == Type::kName || key.type == Type::kRecord ||
      (key.type == Type::kParam && param == params.end()))
    found.may_be_any_param = true;
  if (key.type == Type::kText) found.literals.push_back(key.text);
  // An index only picks the key.
  for (const Syntax& part :
       std::span(key.parts).first(key.type == Type::kIndex ? 1 : key.parts.size()))
    FindKeySources(part, params, found);
}

// For `headers.x` where `rest` is `-request-id`: one name, which reads as a subtraction.
std::string HintForDashes(absl::string_view path, absl::string_view rest) {
  static const LazyRE2 kLastName = {R"((?s)(?:(.*)\.)?(\w+))"};
  static const LazyRE2 kDashed = {R"(^((?:-[A-Za-z]\w*)+)(?:$|[^\w.(\[]))"};
  std::string parent;
  std::string name;
  std::string more;
  if (!absl::StartsWith(rest, "-") || !RE2::PartialMatch(std::string(rest), *kDashed, &more) ||
      !RE2::FullMatch(std::string(path), *kLastName, &parent, &name))
    return "";
  // `total-discount` is likelier to be meant as it reads.
  if (parent.empty() && std::ranges::count(more, '-') == 1) return "";
  return absl::StrCat("; a name with `-` in it is written ", Code(SpellField(parent, name + more)));
}

// What a name that no record has may have been meant as.
std::string HintForName(const std::string& name, Setting setting) {
  const std::string lower = absl::AsciiStrToLower(name);
  if (lower == "true" || lower == "false" || lower == "null") {
    return absl::StrCat("; did you mean ", Code(lower), "?");
  }
  if (name == "None" || name == "undefined" || name == "nil") return "; did you mean `null`?";
  return setting.is_compared ? absl::StrCat("; did you mean the text ", QuoteJson(name), "?") : "";
}

class Compiler {
 public:
  Compiler(absl::string_view source, const CompileContext& context)
      : source_(source), context_(context) {}

  absl::StatusOr<ExprPtr> Compile(const Syntax& node, Setting setting = {}) {
    const absl::string_view code = CodeOf(node);
    if (!IsPath(node) && node.type != Type::kCall) setting.visited = nullptr;
    switch (node.type) {
      case Type::kKeyword:
        return MakeConstant(code,
                            node.text == "null" ? Value::Null() : Value::Bool(node.text == "true"));
      case Type::kNumber:
        return MakeConstant(code, Value::Number(context_.arena.Copy(node.text)));
      case Type::kText:
        if (!setting.is_pattern) RETURN_IF_ERROR(CheckEscapes(node));
        return MakeConstant(
            code,
            Value::CopyText(setting.is_pattern ? node.pattern.text : node.text, context_.arena));
      case Type::kParam:
        return IsParent(node) ? PathFrom(node, setting) : Param(node);
      case Type::kRecord:
      case Type::kName:
      case Type::kIndex:
        return PathFrom(node, setting);
      case Type::kUnary: {
        ASSIGN_OR_RETURN(ExprPtr operand, Compile(node.parts[0], {setting.expects_missing}));
        const bool is_fixed = IsFixed(operand);
        return FoldIf(is_fixed, MakeUnary(code, node.text, std::move(operand)));
      }
      case Type::kBinary:
        return Binary(node, setting);
      case Type::kConditional: {
        ASSIGN_OR_RETURN(ExprList parts, ConditionalParts(node, setting));
        return MakeConditional(code, std::move(parts));
      }
      case Type::kCall:
        return Call(node, setting);
      case Type::kArray:
        return Array(node, setting);
      case Type::kObject:
        return Object(node, setting);
      case Type::kSpread:
        return Compile(node.parts[0], {setting.expects_missing});
      case Type::kLambda:
        break;
    }
    return FaultAt(node.begin, "a function can't stand here");
  }

  // Gives the body. Every lambda gets two values, whether or not it names the second.
  absl::StatusOr<ExprPtr> Lambda(const Syntax& node, Setting setting = {}) {
    VisitedArray* const visited = std::exchange(setting.visited, nullptr);
    locals_.push_back({node.text});
    locals_.push_back({node.second_name});
    absl::StatusOr<ExprPtr> body = Compile(node.parts[0], setting);
    locals_.pop_back();
    if (visited != nullptr) visited->reads.Add(locals_.back().reads);
    locals_.pop_back();
    return body;
  }

 private:
  absl::string_view CodeOf(const Syntax& node) const {
    return source_.substr(node.begin, node.end - node.begin);
  }

  std::optional<size_t> AddProbe(Probe probe) const {
    if (context_.probes == nullptr) return std::nullopt;
    context_.probes->push_back(std::move(probe));
    return context_.probes->size() - 1;
  }

  static bool IsFixed(const ExprPtr& expr) { return !expr->folded().is_missing(); }

  ExprPtr FoldIf(bool is_fixed, ExprPtr expr) const {
    if (!is_fixed || !context_.limits.optimizes) return expr;
    expr = Fold(std::move(expr), context_.limits, context_.arena);
    if (context_.folded != nullptr && IsFixed(expr)) NoteFolded(expr->code());
    return expr;
  }

  // It takes the place of its parts, which were noted just before.
  void NoteFolded(absl::string_view code) const {
    std::vector<absl::string_view>& folded = *context_.folded;
    const std::less_equal<> is_not_after;
    while (!folded.empty() && is_not_after(code.begin(), folded.back().begin()) &&
           is_not_after(folded.back().end(), code.end()))
      folded.pop_back();
    // A negative number is no news.
    if (double number = 0; !absl::SimpleAtod(code, &number)) folded.push_back(code);
  }

  void Warn(std::string message) const { AddProbe({.before = std::move(message), .always = true}); }

  absl::Status CheckEscapes(const Syntax& text) const {
    const std::optional<size_t> at = text.pattern.stray_backslash;
    if (!at) return absl::OkStatus();
    return FaultAt(*at,
                   absl::StrCat(Code(source_.substr(*at, 2)),
                                " is no escape; outside a pattern, a backslash is written `\\\\`"));
  }

  absl::StatusOr<ExprList> ConditionalParts(const Syntax& node, Setting setting) {
    ExprList parts;
    for (const Syntax& part : node.parts) {
      const Setting inner{.expects_missing = setting.expects_missing,
                          .is_pattern = setting.is_pattern && !parts.empty()};
      ASSIGN_OR_RETURN(parts.emplace_back(), Compile(part, inner));
    }
    return parts;
  }

  bool IsParent(const Syntax& node) const {
    return node.type == Type::kParam && node.text == "parent" && context_.parent_reads != nullptr &&
           std::ranges::count(context_.params, node.text) == 0;
  }

  absl::StatusOr<ExprPtr> Param(const Syntax& node) const {
    const std::vector<std::string>& names = context_.params;
    const auto found = std::find(names.begin(), names.end(), node.text);
    if (found != names.end()) return MakeParam(CodeOf(node), found - names.begin());
    if (node.text == "parent") {
      return FaultAt(node.begin,
                     context_.noun == "record"
                         ? "`$parent` works only in the steps inside an `each`"
                         : "`$parent` can't be read in an expression on a table's row; for a key, "
                           "give the row's side as `table_key`");
    }
    std::string hint = DidYouMean(node.text, names);
    if (hint.empty())
      hint = absl::StrCat("; a field is written ", Code(node.text), ", without `$`");
    return FaultAt(node.begin, absl::StrCat("the parameter ", Code(CodeOf(node)),
                                            " is not declared under `params`", hint));
  }

  absl::StatusOr<Path::Segment> Segment(const Syntax& node) {
    ASSIGN_OR_RETURN(ExprPtr key, Compile(node));
    const Value fixed = key->constant();
    if (fixed.is_missing()) return Path::Segment{.computed = std::move(key)};
    if (Path::IsKey(fixed)) return Path::Segment{fixed};
    return FaultAt(node.begin, "an index must be text or a whole number");
  }

  absl::StatusOr<ExprPtr> PathFrom(const Syntax& whole, Setting setting) {
    std::vector<Path::Segment> segments;
    const Syntax* base = &whole;
    for (; base->type == Type::kIndex; base = base->parts.data()) {
      ASSIGN_OR_RETURN(*segments.emplace(segments.begin()), Segment(base->parts[1]));
    }
    ExprPtr start;
    std::optional<size_t> local;
    if (base->type == Type::kName) {
      local = FindLocal(base->text);
      if (local) {
        start = MakeLocal(CodeOf(*base), *local);
      } else {
        segments.insert(segments.begin(), {Value::CopyText(base->text, context_.arena)});
      }
    } else if (IsParent(*base)) {
      start = MakeParent(CodeOf(*base));
    } else if (base->type != Type::kRecord) {
      ASSIGN_OR_RETURN(start, Compile(*base, {setting.expects_missing}));
    }

    std::optional<size_t> probe;
    if (start == nullptr && context_.fields != nullptr) {
      RETURN_IF_ERROR(CheckField(whole, segments));
    } else if (!segments.empty() && segments.back().key.is_text()) {
      probe = AddProbe(AbsenceProbe(CodeOf(whole), start == nullptr ? context_.noun : "value",
                                    setting.expects_missing));
    }
    Path path(CodeOf(whole), std::move(segments));
    if (local || (start == nullptr && context_.fields == nullptr))
      NoteRead(path, local, setting.visited);
    if (IsParent(*base)) path.AddTo(*context_.parent_reads);
    if (start != nullptr && path.is_root()) return start;
    std::string hint = HintForDashes(CodeOf(whole), source_.substr(whole.end));
    if (hint.empty() && whole.type == Type::kName) hint = HintForName(whole.text, setting);
    const bool may_mean_parent =
        start == nullptr && context_.parent_reads != nullptr && !setting.expects_missing;
    std::optional<size_t> column;
    if (start == nullptr && context_.columns != nullptr && !path.is_root() &&
        path.segments()[0].key.is_text())
      column = context_.columns->Add(path.segments()[0].key.text());
    return MakePath(std::move(start), std::move(path), column, probe,
                    {std::move(hint), may_mean_parent});
  }

  std::optional<size_t> FindLocal(absl::string_view name) const {
    const auto found = std::ranges::find(locals_.rbegin(), locals_.rend(), name, &Local::name);
    if (found == locals_.rend()) return std::nullopt;
    return locals_.rend() - found - 1;
  }

  // Null if nobody wants to know.
  FieldSet* ReadsOf(std::optional<size_t> local) {
    return local ? &locals_[*local].reads : context_.reads;
  }

  void NoteRead(const Path& path, std::optional<size_t> local, VisitedArray* visited) {
    const auto is_name = [](const Path::Segment& segment) { return segment.key.is_text(); };
    if (visited != nullptr && std::ranges::all_of(path.segments(), is_name) &&
        (local || !path.is_root())) {
      visited->path = path;
      visited->local = local;
    } else if (FieldSet* reads = ReadsOf(local)) {
      path.AddTo(*reads);
    }
  }

  void NoteRead(const VisitedArray& array) {
    FieldSet* reads = ReadsOf(array.local);
    if (!array.path || reads == nullptr) return;
    for (const Path::Segment& segment : array.path->segments())
      reads = &reads->Field(segment.key.text());
    reads->Elements().Add(array.reads);
  }

  // Where a call with `count` arguments notes what it reads of its array. Null if it reads all.
  static VisitedArray* VisitOf(const Function& function, size_t count, VisitedArray* outer,
                               VisitedArray& own) {
    using enum Function::Elements;
    if (function.elements == kSelects) return outer;
    return function.elements == kCounts || (function.elements == kVisits && count == 2) ? &own
                                                                                        : nullptr;
  }

  absl::Status CheckField(const Syntax& node, const std::vector<Path::Segment>& segments) const {
    if (segments.empty() || !segments[0].key.is_text()) return absl::OkStatus();
    const absl::string_view name = segments[0].key.text();
    const std::vector<std::string>& fields = *context_.fields;
    if (std::find(fields.begin(), fields.end(), name) != fields.end()) return absl::OkStatus();
    if (context_.totals == nullptr) {
      return FaultAt(node.begin,
                     absl::StrCat(Code(name), " is no total", Alternatives(name, fields)));
    }
    std::string hint = DidYouMean(name, fields);
    if (hint.empty()) {
      hint = absl::StrCat("; to read it from the records, write ",
                          Code(absl::StrCat("sum(", CodeOf(node), ")")), ", ",
                          Code(absl::StrCat("first(", CodeOf(node), ")")), " or the like");
    }
    return FaultAt(node.begin, absl::StrCat(Code(name), " is no key and no earlier total", hint));
  }

  absl::StatusOr<ExprPtr> Binary(const Syntax& node, Setting setting) {
    const bool is_equality = node.text == "==" || node.text == "!=";
    const auto is_null = [](const Syntax& part) {
      return part.type == Type::kKeyword && part.text == "null";
    };
    setting.expects_missing = setting.expects_missing || node.text == "??" ||
                              (is_equality && std::ranges::any_of(node.parts, is_null));
    setting.is_pattern = setting.is_pattern && (node.text == "+" || node.text == "??");
    ExprList operands;
    for (const Syntax& part : node.parts) {
      if (node.text == "??" && !operands.empty()) WarnOfLooseDefault(part);
      setting.is_compared = (is_equality || node.text == "in") && !operands.empty();
      ASSIGN_OR_RETURN(operands.emplace_back(), Compile(part, setting));
    }
    std::optional<size_t> probe;
    if (is_equality || node.text == "in") {
      probe = AddProbe({.before = absl::StrCat(Code(CodeOf(node)), " was ",
                                               node.text == "!=" ? "always" : "never",
                                               " true, because the types differed in "),
                        .noun = "comparison",
                        .after = ": "});
      // MakeBinary() takes the next one for this.
      AddProbe({.before = absl::StrCat(Code(CodeOf(node)), " found no equal text, but did in "),
                .noun = "comparison",
                .after = " apart from case or surrounding space; use `lower(…)` or `trim(…)`"});
    } else if (node.text[0] == '<' || node.text[0] == '>') {
      probe = AddProbe(NumericTextProbe(CodeOf(node)));
    }
    const bool is_fixed = !probe && std::ranges::all_of(operands, IsFixed);
    return FoldIf(is_fixed, MakeBinary(CodeOf(node), node.text, std::move(operands), probe));
  }

  // `price ?? 0 * qty`, in which the default is the whole product.
  void WarnOfLooseDefault(const Syntax& fallback) const {
    const Syntax* first = &fallback;
    while (first->type == Type::kBinary && first->parts[0].begin == first->begin)
      first = first->parts.data();
    if (first == &fallback || first->type > Type::kText) return;
    Warn(absl::StrCat("`??` binds last, so all of ", Code(CodeOf(fallback)),
                      " is the default; did you mean ",
                      Code(absl::StrCat("(… ?? ", CodeOf(*first), ")")), "?"));
  }

  absl::StatusOr<ExprPtr> SpreadArray(const Syntax& node, Setting setting) {
    std::vector<ArrayPart> parts;
    for (const Syntax& part : node.parts) {
      ASSIGN_OR_RETURN(ExprPtr value, Compile(part, setting));
      parts.push_back({std::move(value), part.type == Type::kSpread});
    }
    return MakeSpreadArray(CodeOf(node), std::move(parts));
  }

  absl::StatusOr<ExprPtr> SpreadObject(const Syntax& node, Setting setting) {
    std::vector<ObjectPart> parts;
    for (size_t i = 0; i < node.parts.size(); i += 2) {
      ObjectPart& part = parts.emplace_back();
      if (node.parts[i].type != Type::kSpread) {
        ASSIGN_OR_RETURN(part.name, Compile(node.parts[i]));
      }
      ASSIGN_OR_RETURN(part.value, Compile(node.parts[i + 1], {setting.expects_missing}));
    }
    return MakeSpreadObject(CodeOf(node), std::move(parts));
  }

  absl::StatusOr<ExprPtr> Array(const Syntax& node, Setting setting) {
    if (std::ranges::count(node.parts, Type::kSpread, &Syntax::type) > 0)
      return SpreadArray(node, setting);
    ExprList items;
    std::vector<Value> constants;
    for (const Syntax& part : node.parts) {
      ASSIGN_OR_RETURN(items.emplace_back(), Compile(part, setting));
      if (const Value fixed = items.back()->constant(); !fixed.is_missing())
        constants.push_back(fixed);
    }
    if (constants.size() < items.size()) return MakeArray(CodeOf(node), std::move(items));
    return MakeConstant(CodeOf(node), Value::Array(constants, context_.arena));
  }

  absl::StatusOr<ExprPtr> Object(const Syntax& node, Setting setting) {
    for (size_t i = 0; i < node.parts.size(); i += 2) {
      if (node.parts[i].type != Type::kText) return SpreadObject(node, setting);
    }
    absl::flat_hash_set<absl::string_view> seen;
    std::vector<Value> names;
    ExprList values;
    for (size_t i = 0; i < node.parts.size(); i += 2) {
      const Syntax& name = node.parts[i];
      RETURN_IF_ERROR(CheckEscapes(name));
      if (!seen.insert(name.text).second) {
        return FaultAt(name.begin, absl::StrCat(Code(name.text), " is repeated"));
      }
      names.push_back(Value::CopyText(name.text, context_.arena));
      ASSIGN_OR_RETURN(values.emplace_back(),
                       Compile(node.parts[i + 1], {setting.expects_missing}));
    }
    return MakeObject(CodeOf(node), std::move(names), std::move(values));
  }

  absl::StatusOr<ExprPtr> Call(const Syntax& node, Setting setting) {
    if (context_.totals != nullptr && locals_.empty()) {
      if (const Total* total = context_.total_scope->TotalOf(node))
        return CallOfTotal(node, *total);
    }
    const Signature* signature = FindFunction(node.text);
    if (signature == nullptr) return UnknownFunction(node);
    const Function& function = *signature->function;
    const size_t count = node.parts.size();
    if (function.takes_secret && count > 1) NoteKey(node.parts[1]);
    if (!signature->Takes(count)) {
      return FaultAt(node.begin, absl::StrCat(Code(node.text), " got ", Counted(count, "argument"),
                                              ", but is written ", Code(function.form())));
    }
    VisitedArray array;
    VisitedArray* const visited = VisitOf(function, count, setting.visited, array);
    setting = {.expects_missing = setting.expects_missing || function.expects_missing};
    ExprList arguments;
    for (size_t i = 0; i < count; ++i) {
      const bool is_lambda = node.parts[i].type == Type::kLambda;
      setting.is_pattern = function.takes_patterns && i > 0 && !is_lambda;
      const Signature::Parameter& parameter = signature->ParameterAt(i);
      if (is_lambda ? !parameter.takes_lambda : parameter.type == "function")
        return MisplacedLambda(node.parts[i], *signature);
      if (function.takes_patterns && parameter.takes_lambda)
        RETURN_IF_ERROR(CheckGroupReferences(node.parts[i]));
      setting.is_compared = i > 0 && parameter.type == "text";
      setting.visited = i == 0 || parameter.type == "function" ? visited : nullptr;
      ASSIGN_OR_RETURN(arguments.emplace_back(), Argument(node.parts[i], parameter, setting));
    }
    NoteRead(array);
    if (function.expects_missing && count == 1 && node.parts[0].type == Type::kText) {
      Warn(absl::StrCat(Code(CodeOf(node)), " tests that text itself; for the field, write ",
                        Code(SpellField("", node.parts[0].text))));
    }
    FixedArguments fixed;
    for (size_t i = 0; i < std::min(count, kMaxArguments); ++i) {
      ASSIGN_OR_RETURN(fixed[i], Fix(node.parts[i], *arguments[i], function.preparers[i]));
    }
    if (const absl::Status status = function.check ? function.check(fixed) : absl::OkStatus();
        !status.ok()) {
      return FaultAt(node.begin, absl::StrCat(Code(CodeOf(node)), " ", status.message()));
    }
    const auto probe = function.orders ? AddProbe(NumericTextProbe(CodeOf(node))) : std::nullopt;
    const bool is_fixed = !probe && std::ranges::all_of(arguments, IsFixed);
    return FoldIf(is_fixed, MakeCall(CodeOf(node), *signature, std::move(arguments),
                                     std::move(fixed), probe));
  }

  void NoteKey(const Syntax& key) const {
    if (context_.hmac_keys == nullptr) return;
    KeySources found;
    FindKeySources(key, context_.params, found);
    KeySources& all = *context_.hmac_keys;
    all.may_be_any_param = all.may_be_any_param || found.may_be_any_param || found.empty();
    // Beside a parameter, a text is only a separator or a label.
    if (found.params.empty())
      all.literals.insert(all.literals.end(), found.literals.begin(), found.literals.end());
    all.params.merge(found.params);
  }

  absl::StatusOr<FixedArgument> Fix(const Syntax& node, const Expr& argument,
                                    Preparer preparer) const {
    if (node.type == Type::kLambda) return FixedArgument{.is_lambda = true};
    FixedArgument fixed{.value = argument.constant()};
    if (preparer == nullptr) return fixed;
    fixed.is_same_for_all = IsSameForAll(node);
    if (!fixed.value.is_text()) return fixed;
    auto prepared = preparer(fixed.value.text(), context_.limits);
    if (!prepared.ok()) {
      return FaultAt(node.begin + 1 + OffsetOfFault(prepared.status()),
                     std::string(prepared.status().message()));
    }
    fixed.prepared = *std::move(prepared);
    context_.footprint += fixed.prepared->bytes();
    if (context_.footprint > context_.limits.memory / 4) {
      return FaultAt(node.begin,
                     "the pipeline's regular expressions take over a quarter of --memory");
    }
    return fixed;
  }

  absl::Status UnknownFunction(const Syntax& node) const {
    if (const Total* total = FindTotal(context_.known_totals, node.text))
      return FaultAt(node.begin, ExplainMisplacedTotal(*total));
    std::string hint =
        context_.totals != nullptr ? SuggestTotal(context_.known_totals, node.text) : "";
    if (hint.empty()) hint = AdviseOnFunction(node.text);
    return FaultAt(node.begin, absl::StrCat("unknown function ", Code(node.text), hint));
  }

  static absl::Status MisplacedLambda(const Syntax& argument, const Signature& signature) {
    std::string hint = absl::StrCat("; the call is written ", Code(signature.function->form()));
    if (signature.name == "min" || signature.name == "max")
      hint = absl::StrCat("; for single values, use `",
                          signature.name == "min" ? "least" : "greatest", "(a, b)`");
    return FaultAt(argument.begin,
                   absl::StrCat(argument.type == Type::kLambda
                                    ? "a function can't stand here"
                                    : "expected a function, such as `line => line.qty`",
                                hint));
  }

  absl::StatusOr<ExprPtr> Argument(const Syntax& node, const Signature::Parameter& parameter,
                                   Setting setting) {
    if (node.type == Type::kLambda) return Lambda(node, setting);
    ASSIGN_OR_RETURN(ExprPtr argument, Compile(node, setting));
    const Value fixed = argument->constant();
    if (fixed.is_nullish() || parameter.Accepts(fixed)) return argument;
    return FaultAt(node.begin, absl::StrCat("expected ", TypePhrase(parameter.type), " for ",
                                            Code(parameter.name), ", found ", Describe(fixed)));
  }

  absl::StatusOr<ExprPtr> CallOfTotal(const Syntax& node, const Total& total) {
    ASSIGN_OR_RETURN(const size_t inputs, CountInputs(total, node));
    TotalCall call{&total, CodeOf(node)};
    if (context_.trees != nullptr) context_.trees->NoteTotal(call.code, total);
    CompileContext inner = context_;
    inner.totals = nullptr;
    inner.fields = nullptr;
    for (const Syntax& input : std::span(node.parts).first(inputs)) {
      // A count of a comparison expects its fields, as a filter does.
      const Setting setting{.expects_missing = total.takes == Total::Takes::kPresence &&
                                               input.type != Type::kBinary};
      ASSIGN_OR_RETURN(ExprPtr argument, Compiler(source_, inner).Compile(input, setting));
      call.inputs.push_back(AsInputOf(total, std::move(argument), IsPath(input)));
    }
    if (inputs < node.parts.size()) {
      const Syntax& setting = node.parts.back();
      if (!IsSameForAll(setting)) {
        return FaultAt(setting.begin, absl::StrCat("the last argument of ", Code(node.text),
                                                   " must be a constant or a parameter"));
      }
      ASSIGN_OR_RETURN(call.setting, Compiler(source_, inner).Compile(setting));
      const Value fixed = call.setting->folded();
      std::string fault = fixed.is_missing() ? "" : call.FaultInSetting(fixed);
      if (!fault.empty()) return FaultAt(setting.begin, std::move(fault));
      if (total.setting == Total::Setting::kPercentage) WarnOfFraction(setting, call);
    }
    if (call.orders()) call.probe = *AddProbe(NumericTextProbe(call.code));
    context_.totals->push_back(std::move(call));
    return MakeTotal(CodeOf(node), context_.totals->size() - 1);
  }

  // A quotient, as in `1 / 2`, is the way to say that less than 1 percent is meant.
  void WarnOfFraction(const Syntax& setting, TotalCall& call) const {
    std::string warning = absl::StrCat(
        Code(call.code),
        " asks for less than 1 percent; `p` runs from 0 to 100, so the 95th percentile is 95, not "
        "0.95; if you do mean so little, write a quotient, such as `1 / 2`");
    if (setting.type == Type::kNumber && IsFraction(call.setting->constant())) {
      Warn(std::move(warning));
    } else if (setting.type == Type::kParam) {
      call.fraction_probe = AddProbe({.before = std::move(warning)});
    }
  }

  absl::string_view source_;
  const CompileContext& context_;
  std::vector<Local> locals_;
};

absl::StatusOr<ExprPtr> CompileTree(absl::string_view source, bool is_lambda,
                                    const CompileContext& context) {
  Trees own;
  const absl::StatusOr<Syntax>& tree =
      (context.trees == nullptr ? own : *context.trees)
          .Parse(source, context.limits.max_expression_depth, is_lambda);
  RETURN_IF_ERROR(tree.status());
  Compiler compiler(source, context);
  // A name alone may be text without its quotes.
  return is_lambda ? compiler.Lambda(*tree)
                   : compiler.Compile(*tree, {.is_compared = context.may_be_text});
}

}  // namespace

absl::StatusOr<ExprPtr> CompileExpression(absl::string_view source, const CompileContext& context) {
  return CompileTree(source, /*is_lambda=*/false, context);
}

absl::StatusOr<ExprPtr> CompileLambda(absl::string_view source, const CompileContext& context) {
  return CompileTree(source, /*is_lambda=*/true, context);
}

absl::StatusOr<Path> CompilePath(absl::string_view source, const CompileContext& context) {
  CompileContext plain{context.limits,    context.arena, context.params,
                       context.footprint, context.trees, context.known_totals};
  plain.parent_reads = context.parent_reads;
  plain.hmac_keys = context.hmac_keys;
  const absl::StatusOr<ExprPtr> expr = CompileExpression(source, plain);
  if (expr.ok() && (*expr)->path() != nullptr) return *(*expr)->path();
  if (!expr.ok() && source.find_first_of("[$") != absl::string_view::npos) return expr.status();
  return FaultAt(0, absl::StrCat(Code(source), " is not a path; a field of that name is written ",
                                 Code(absl::StrCat("$[", QuoteJson(source), "]"))));
}

}  // namespace sluice
