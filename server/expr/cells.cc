#include "expr/cells.h"

#include <algorithm>
#include <span>
#include <string>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/problem.h"
#include "base/wording.h"
#include "expr/syntax/parser.h"
#include "record/fields.h"
#include "record/json/json_text.h"

namespace sluice {
namespace {

// `relation` says how the cell belongs to `code`.
[[gnu::cold, gnu::noinline]] Value FailOnCell(Kind kind, Value cell, absl::string_view code,
                                              absl::string_view relation, Evaluator& evaluator) {
  return evaluator.Fail(absl::StrCat(Code(code), relation, KindPhrase(kind), ", but is the cell ",
                                     Excerpt(cell),
                                     kind == Kind::kNumber ? HintOnDecimal(cell) : ""));
}

Value KindInCell(Kind kind, Value cell, Arena& arena) {
  return kind == Kind::kNumber ? NumberInCell(cell, arena) : BoolInCell(cell);
}

Value ReadPartLike(Value other, Value part, absl::string_view code, Evaluator& evaluator) {
  if (!MayCompareCells(other, part)) return part;
  if (part.is_cell()) {
    const Value value = KindInCell(other.kind(), part, evaluator.arena());
    return value.failed()
               ? FailOnCell(other.kind(), part, code, " has a part that is needed as ", evaluator)
               : value;
  }
  if (!HoldsCell(part)) return part;
  if (part.is_array()) {
    ValueList items(part.items().begin(), part.items().end());
    for (size_t i = 0; i < std::min(items.size(), other.items().size()); ++i) {
      items[i] = ReadPartLike(other.items()[i], items[i], code, evaluator);
      if (items[i].failed()) return items[i];
    }
    return Value::Array(items, evaluator.arena());
  }
  FieldList fields(part.fields().begin(), part.fields().end());
  for (Field& field : fields) {
    field.value = ReadPartLike(other.Find(field.name.text()), field.value, code, evaluator);
    if (field.value.failed()) return field.value;
  }
  return Value::Object(fields, evaluator.arena());
}

// Adds the names of the fields whose values `node` may give or compare, as keys in YAML. `local` is
// the parameter of the lambda around it.
void FindColumns(const Syntax& node, absl::string_view local, std::vector<std::string>& keys) {
  using enum Syntax::Type;
  const auto add = [&](const std::string& name) {
    const bool is_bare =
        std::ranges::all_of(name, [](char c) { return absl::ascii_isalnum(c) || c == '_'; });
    const std::string key = is_bare ? name : QuoteJson(name);
    if (std::ranges::count(keys, key) == 0) keys.push_back(key);
  };
  if (node.type == kName && node.text != local) return add(node.text);
  if (node.type == kIndex && node.parts[1].type == kText) return add(node.parts[1].text);
  if (node.type == kIndex) return FindColumns(node.parts[0], local, keys);
  if (node.type == kLambda) return FindColumns(node.parts[0], node.text, keys);
  if (node.type == kCall && !node.parts.empty() && node.parts.back().type == kLambda) {
    const size_t before = keys.size();
    FindColumns(node.parts.back(), local, keys);
    if (keys.size() > before) return;
  }
  for (const Syntax& part : std::span(node.parts).subspan(node.type == kConditional ? 1 : 0))
    FindColumns(part, local, keys);
}

// The line of a pipeline that declares the columns in `code` as numbers.
std::string DeclarationFor(absl::string_view code, const Limits& limits) {
  constexpr size_t kMostColumns = 5;
  std::vector<std::string> keys;
  if (const auto syntax = ParseExpression(code, limits.max_expression_depth); syntax.ok())
    FindColumns(*syntax, "", keys);
  keys.resize(std::clamp<size_t>(keys.size(), 1, kMostColumns), "COLUMN");
  for (std::string& key : keys) key = Printable(Shorten(key, 100)) + ": number";
  return absl::StrCat("`csv: {columns: {", absl::StrJoin(keys, ", "), "}}`");
}

}  // namespace

Value ReadCellAs(Kind kind, Value cell, absl::string_view code, Evaluator& evaluator) {
  const Value value = KindInCell(kind, cell, evaluator.arena());
  return value.failed() ? FailOnCell(kind, cell, code, " is needed as ", evaluator) : value;
}

bool ReadCellsAlike(Value& a, absl::string_view a_code, Value& b, absl::string_view b_code,
                    Evaluator& evaluator) {
  const auto read = [&](Value& value, absl::string_view code, Value other) {
    value = value.is_cell() && MayCompareCells(other, value)
                ? ReadCellAs(other.kind(), value, code, evaluator)
                : ReadPartLike(other, value, code, evaluator);
    return !value.failed();
  };
  return read(a, a_code, b) && read(b, b_code, a);
}

Value AbortIfNumberInCell(Value value, absl::string_view code, Evaluator& evaluator) {
  for (const Value item : value.items()) {
    if (Unambiguous(item, code, evaluator).failed()) return Value::Error();
  }
  if (!value.is_cell() || !LooksLikeNumber(value)) return value;
  return evaluator.Abort(Failure(
      ProblemKind::kPipeline,
      absl::StrCat(
          Code(code), " has the cell ", Excerpt(value),
          ", which could be meant as a number or as text here; declare its column by adding ",
          DeclarationFor(code, evaluator.limits()),
          ", or the same with `text`; a table's `columns` go under `csv.tables.NAME`")));
}

}  // namespace sluice
