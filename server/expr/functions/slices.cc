#include <algorithm>
#include <cstdint>
#include <span>

#include "expr/call.h"
#include "expr/function.h"
#include "record/fields.h"

namespace sluice {
namespace {

Value SliceOf(Call& call) {
  if (call[0].is_text()) return FindFunction("substring")->function->run(call);
  const std::span<const Value> items = call[0].items();
  const int64_t size = std::ssize(items);
  const auto place = [&](int64_t index) {
    return std::clamp<int64_t>(index < 0 ? index + size : index, 0, size);
  };
  const int64_t begin = place(call.integer(1));
  return call.Array(items.subspan(begin, std::max(begin, place(call.integer(2, size))) - begin));
}

Value ConcatTexts(const Call& call, std::span<const Value> parts) {
  const Evaluator::Scratch text(call.evaluator());
  for (const Value& part : parts) {
    if (!part.is_text()) return call.Wrong(&part - parts.data(), "text", part);
    if (!call.Fits(text->size() + part.text().size())) return Value::Error();
    text->Append(part.text());
  }
  return call.Text(text->view());
}

Value Concat(Call& call) {
  ValueList parts;
  if (!call.EvalAll(parts)) return Value::Error();
  if (call[0].is_text()) return ConcatTexts(call, parts);
  ValueList items;
  size_t bytes = 0;
  for (const Value& part : parts) {
    if (part.is_text()) return call.Wrong(&part - parts.data(), "an array", part);
    bytes += part.json_size();
    if (!call.Fits(bytes)) return Value::Error();
    items.insert(items.end(), part.items().begin(), part.items().end());
  }
  return call.Array(items);
}

void AddFlattened(Value array, int64_t levels, ValueList& flat) {
  for (const Value item : array.items()) {
    if (item.is_array() && levels > 0) {
      AddFlattened(item, levels - 1, flat);
    } else {
      flat.push_back(item);
    }
  }
}

Value FlattenArray(Call& call) {
  ValueList flat;
  AddFlattened(call[0], call.integer(1, 1), flat);
  return call.Array(flat);
}

Value Zip(Call& call) {
  ValueList arrays;
  if (!call.EvalAll(arrays)) return Value::Error();
  size_t longest = 0;
  for (const Value array : arrays) longest = std::max(longest, array.items().size());
  ValueList rows;
  ValueList row(arrays.size());
  for (size_t bytes = 0; rows.size() < longest;) {
    for (size_t i = 0; i < arrays.size(); ++i) row[i] = arrays[i].At(std::ssize(rows)).OrNull();
    rows.push_back(Value::Array(row, call.arena()));
    bytes += rows.back().json_size();
    if (!call.Fits(bytes)) return Value::Error();
  }
  return call.Array(rows);
}

Value Reverse(Call& call) {
  const std::span<const Value> items = call[0].items();
  return call.Array(ValueList(items.rbegin(), items.rend()));
}

}  // namespace

FunctionFamily SliceFunctions() {
  return {"Cutting and combining arrays",
          {
              {"slice(items: array|text, start: integer, end?: integer) -> elements",
               "The elements from `start` up to, but not including, `end`. A negative index counts "
               "from the end. On a string, it is the same as `substring`.",
               {{"slice([4, 5, 6], 0, 2)", "[4, 5]"}, {"slice([4, 5, 6], -1)", "[6]"}},
               SliceOf},
              {"concat(items: array|text, more…: array|text) -> any",
               "The arrays concatenated, skipping null arguments after the first. Strings are "
               "joined, as with `+`.",
               {{"concat([1], [2, 3], null)", "[1, 2, 3]"}},
               Concat},
              {"flatten(items: array, levels?: integer) -> array",
               "`items` with each nested array replaced by its elements, to a depth of `levels` "
               "(by default 1).",
               {{"flatten([[1, 2], 3, [[4]]])", "[1, 2, 3, [4]]"}},
               FlattenArray},
              {"zip(items: array, more…: array) -> array",
               "An array of all the first elements, then one of all the second elements, and so on "
               "until the longest array ends.",
               {{R"(zip([1, 2], ["a"]))", R"([[1, "a"], [2, null]])"}},
               Zip},
              {"reverse(items: array) -> elements",
               "The elements in reverse order.",
               {{"reverse([1, 2, 3])", "[3, 2, 1]"}},
               Reverse},
          }};
}

}  // namespace sluice
