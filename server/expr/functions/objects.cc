#include <array>
#include <vector>

#include "absl/strings/str_cat.h"
#include "expr/call.h"
#include "expr/function.h"
#include "expr/json_path.h"
#include "record/fields.h"
#include "record/key.h"

namespace sluice {
namespace {

template <Value Field::* Part>
Value Parts(Call& call) {
  ValueList parts;
  for (const Field& field : call[0].fields()) parts.push_back(field.*Part);
  return call.Readable(call.Array(parts));
}

Value Entries(Call& call) {
  ValueList entries;
  for (const Field& field : call[0].fields()) {
    const std::array<Field, 2> entry = {
        {{Value::PlainText("key"), field.name}, {Value::PlainText("value"), field.value}}};
    entries.push_back(Value::Object(entry, call.arena()));
  }
  return call.Array(entries);
}

Value TypeOf(Call& call) {
  // In the order of Kind.
  constexpr auto kNames = std::to_array<absl::string_view>(
      {"missing", "null", "boolean", "number", "text", "array", "object"});
  return Value::PlainText(kNames[static_cast<size_t>(call[0].kind())]);
}

Value Try(Call& call) {
  const Value value = call.Eval(0);
  return value.failed() && call.evaluator().aborted().ok() ? call.Eval(1) : value;
}

Value ToJson(Call& call) {
  if (call[0].has_unreadable()) return call.Unreadable(0, call[0]);
  return call.Text(call[0].Json(call.arena()));
}

Value ParseJson(Call& call) {
  JsonParser& parser = call.evaluator().parser();
  const Value value = parser.Parse(call.text(0), call.arena());
  if (!value.failed()) return value;
  if (parser.error().too_deep) {
    return call.evaluator().Abort(TooDeep("what `parse_json` read", call.evaluator().limits()));
  }
  return call.Fail(absl::StrCat("met text that is not JSON: ", parser.error().cause));
}

absl::StatusOr<std::unique_ptr<const Prepared>> CompileQuery(absl::string_view text,
                                                             const Limits& limits) {
  return JsonPath::Compile(text, limits);
}

Value RunQuery(Call& call) {
  ValueList matches;
  if (!call.prepared<JsonPath>(1)->Select(call[0], call.evaluator(), matches))
    return Value::Error();
  return call.Readable(call.Array(matches));
}

}  // namespace

FunctionFamily ObjectFunctions() {
  return {"Objects and tests",
          {
              {"keys(x: object)",
               "The fields' names, in order.",
               {{"keys({b: 1, a: 2})", R"(["b", "a"])"}},
               Parts<&Field::name>},
              {"values(x: object)",
               "The fields' values.",
               {{"values({b: 1, a: 2})", "[1, 2]"}},
               Parts<&Field::value>},
              {"entries(x: object)",
               "The fields, each as an object.",
               {{"entries({b: 1})", R"([{"key": "b", "value": 1}])"}},
               Entries},
              {.signature = "has(path: any)",
               .description = "Whether there is anything at the path, null included.",
               .examples = {{"has({a: null}.a)", "true"}, {"has(absent)", "false"}},
               .run = [](Call& call) { return Value::Bool(call.has(0)); },
               .expects_missing = true},
              {.signature = "is_blank(x: any)",
               .description = "Whether `x` is null, missing, or text with nothing but white space.",
               .examples = {{R"(is_blank("  "))", "true"}, {"is_blank(0)", "false"}},
               .run = [](Call& call) { return Value::Bool(IsBlank(call[0])); },
               .expects_missing = true},
              {.signature = "type(x: any)",
               .description =
                   "One of `missing`, `null`, `boolean`, `number`, `text`, `array` and `object`.",
               .examples = {{R"(type("7"))", R"("text")"}, {"type(absent)", R"("missing")"}},
               .run = TypeOf,
               .expects_missing = true},
              {.signature = "try(x: expression, fallback: expression)",
               .description = "`x`, or `fallback` if `x` is a record error.",
               .examples = {{R"(try(number("n/a"), null))", "null"}},
               .run = Try,
               .expects_missing = true},
              {"parse_json(s: text)",
               "The value that the JSON text spells.",
               {{R"(parse_json('{"a": [1]}').a)", "[1]"}},
               ParseJson},
              {"to_json(x: value)",
               "`x` as JSON text.",
               {{R"(to_json(["a", 1]))", R"("[\"a\",1]")"}},
               ToJson},
              {"query(x: value, path: text)",
               "The array of what the JSONPath (RFC 9535) matches in `x`.",
               {{R"(query({a: [{n: 1}, {n: 5}]}, "$.a[?@.n > 2].n"))", "[5]"}},
               RunQuery,
               {nullptr, CompileQuery}},
          }};
}

}  // namespace sluice
