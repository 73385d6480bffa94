#include <array>
#include <span>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/wording.h"
#include "expr/call.h"
#include "expr/function.h"
#include "expr/jsonpath/json_path.h"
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

Value FromEntries(Call& call) {
  FieldList fields;
  for (const Value& entry : call[0].items()) {
    const bool is_pair = entry.items().size() == 2;
    const Value name = is_pair ? entry.At(0) : entry.Find("key");
    if (!name.is_text() && !name.is_number()) {
      return call.Fail(absl::StrCat(
          "needs elements such as `{key: \"a\", value: 1}` or `[\"a\", 1]`, but the one at index ",
          &entry - call[0].items().data(),
          is_pair || entry.is_object() ? " has a key that is " : " is ",
          Describe(is_pair || entry.is_object() ? name : entry)));
    }
    if (name.is_unreadable()) return call.Unreadable(0, call[0]);
    const Value value = is_pair ? entry.At(1) : entry.Find("value");
    if (!value.is_missing())
      fields.push_back({name.is_text() ? name : Value::PlainText(name.text()), value});
  }
  return call.Checked(Value::Object(MergeRepeatedNames(fields), call.arena()));
}

// Whether `name`, read as names between dots, leads to something in `object`.
bool LeadsInto(Value object, absl::string_view name) {
  if (!absl::StrContains(name, '.')) return false;
  for (const absl::string_view part : absl::StrSplit(name, '.')) object = object.Find(part);
  return !object.is_missing();
}

// The fields of the first argument that the others name, in their order. False if it failed.
bool FindNamed(const Call& call, FieldList& found) {
  ValueList arguments;
  if (!call.EvalAll(arguments)) return false;
  for (size_t i = 1; i < arguments.size(); ++i) {
    const Value& given = arguments[i];
    for (const Value name : given.is_array() ? given.items() : std::span(&given, 1)) {
      if (!name.is_text()) {
        call.Wrong(i, "a name, or an array of names", given);
        return false;
      }
      if (const Field* field = call[0].FindField(name.text())) {
        found.push_back(*field);
      } else if (LeadsInto(call[0], name.text())) {
        // Otherwise `omit` would quietly leave what was meant to go.
        call.Fail(absl::StrCat("takes names, but ", Code(name.text()),
                               " is a path; for those, use `keep` or `remove` of the step `map`"));
        return false;
      }
    }
  }
  return true;
}

Value PickFields(Call& call) {
  FieldList found;
  return FindNamed(call, found) ? Value::Object(MergeRepeatedNames(found), call.arena())
                                : Value::Error();
}

Value OmitFields(Call& call) {
  FieldList found;
  if (!FindNamed(call, found)) return Value::Error();
  if (found.empty()) return call[0];
  const Value omitted = Value::Object(MergeRepeatedNames(found), call.arena());
  FieldList kept;
  for (const Field& field : call[0].fields()) {
    if (omitted.FindField(field.name.text()) == nullptr) kept.push_back(field);
  }
  return call[0].Changed(kept, call.arena());
}

Value MergedDeeply(Value earlier, Value later, Arena& arena) {
  if (!earlier.is_object() || !later.is_object()) return later;
  FieldList fields(earlier.fields().begin(), earlier.fields().end());
  for (const Field& field : later.fields()) {
    if (const Field* same = earlier.FindField(field.name.text())) {
      fields[same - earlier.fields().data()].value = MergedDeeply(same->value, field.value, arena);
    } else {
      fields.push_back(field);
    }
  }
  return earlier.Changed(fields, arena);
}

Value MergeObjects(Call& call) {
  ValueList objects;
  if (!call.EvalAll(objects)) return Value::Error();
  Value merged = objects.front();
  for (const Value later : std::span(objects).subspan(1)) {
    if (later.is_object()) merged = call.Checked(MergedDeeply(merged, later, call.arena()));
    if (merged.failed()) break;
  }
  return merged;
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
  return call.Unparsable(0, "met text that is not JSON: ", parser.error().cause);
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
  return {
      "Objects and tests",
      {
          {"keys(x: object) -> texts",
           "The fields' names, in order.",
           {{"keys({b: 1, a: 2})", R"(["b", "a"])"}},
           Parts<&Field::name>},
          {"values(x: object) -> array",
           "The fields' values.",
           {{"values({b: 1, a: 2})", "[1, 2]"}},
           Parts<&Field::value>},
          {"entries(x: object) -> array",
           "An array with the `key` and `value` of each field.",
           {{"entries({b: 1})", R"([{"key": "b", "value": 1}])"}},
           Entries},
          {"from_entries(items: array) -> object",
           "An object built from `{key, value}` objects or `[key, value]` pairs. If a key is "
           "repeated, the later value wins.",
           {{R"(from_entries([{key: "a", value: 1}, ["b", 2]]))", R"({"a": 1, "b": 2})"}},
           FromEntries},
          {"pick(x: object, names…: text|array) -> object",
           "An object with only the named fields, in that order.",
           {{R"(pick({a: 1, b: 2, c: 3}, "c", "a"))", R"({"c": 3, "a": 1})"}},
           PickFields},
          {"omit(x: object, names…: text|array) -> object",
           "An object without the named fields.",
           {{R"(omit({a: 1, b: 2, c: 3}, ["c", "a"]))", R"({"b": 2})"}},
           OmitFields},
          {"merge(x: object, more…: object) -> object",
           "A deep merge of the objects. Nested objects are merged too, and for other values the "
           "later one wins, even if it is null. Null arguments after the first are skipped.",
           {{"merge({a: {b: 1, c: 1}}, {a: {c: 2}})", R"({"a": {"b": 1, "c": 2}})"}},
           MergeObjects},
          {.signature = "has(path: any) -> boolean",
           .description = "Whether the field exists, even if it is null.",
           .examples = {{"has({a: null}.a)", "true"}, {"has(absent)", "false"}},
           .run = [](Call& call) { return Value::Bool(call.has(0)); },
           .expects_missing = true},
          {.signature = "is_blank(x: any) -> boolean",
           .description = "Whether `x` is null, missing, or text with nothing but white space.",
           .examples = {{R"(is_blank("  "))", "true"}, {"is_blank(0)", "false"}},
           .run = [](Call& call) { return Value::Bool(IsBlank(call[0])); },
           .expects_missing = true},
          {.signature = "type(x: any) -> text",
           .description =
               "One of `missing`, `null`, `boolean`, `number`, `text`, `array` and `object`.",
           .examples = {{R"(type("7"))", R"("text")"}, {"type(absent)", R"("missing")"}},
           .run = TypeOf,
           .expects_missing = true},
          {.signature = "try(x: expression, fallback: expression) -> any",
           .description = "`x`, or `fallback` if evaluating `x` causes a record error.",
           .examples = {{R"(try(number("n/a"), null))", "null"}},
           .run = Try,
           .expects_missing = true},
          {"parse_json(s: text) -> any",
           "Parses a string as JSON.",
           {{R"(parse_json('{"a": [1]}').a)", "[1]"}},
           ParseJson},
          {"to_json(x: value) -> text",
           "`x` as JSON text.",
           {{R"(to_json(["a", 1]))", R"("[\"a\",1]")"}},
           ToJson},
          {"query(x: value, path: text) -> array",
           "An array of everything that the JSONPath (RFC 9535) matches in `x`.",
           {{R"(query({a: [{n: 1}, {n: 5}]}, "$.a[?@.n > 2].n"))", "[5]"}},
           RunQuery,
           {nullptr, CompileQuery}},
      }};
}

}  // namespace sluice
