#include <endian.h>
#include <algorithm>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "expr/call.h"
#include "expr/enums.h"
#include "expr/function.h"
#include "record/fields.h"
#include "record/key.h"
#include "record/numbers/decimal.h"
#include "record/numbers/sum.h"
#include "record/text_joiner.h"

namespace sluice {
namespace {

// Frees what was allocated since `mark`, but for `value`, if that is much less. So nested loops run
// in flat memory.
Value Compacted(const Call& call, const Arena::Mark& mark, Value value) {
  if (mark.bytes() < 256 || value.failed() ||
      (!value.is_binary() && mark.bytes() < 32 * value.json_size()))
    return value;
  const Evaluator::Scratch packed(call.evaluator());
  Pack(value, *packed);
  mark.Rewind();
  return call.evaluator().Unpack(call.arena().Copy(packed->view()));
}

Value ApplyFrugally(const Call& call, size_t element) {
  const Arena::Mark mark(call.arena());
  return Compacted(call, mark, call.Apply(element));
}

Value Map(Call& call) {
  ValueList results;
  size_t bytes = 0;
  for (size_t i = 0; i < call[0].items().size(); ++i) {
    results.push_back(Spelled(ApplyFrugally(call, i), call.arena()).OrNull());
    bytes += results.back().json_size();
    if (results.back().failed() || !call.Fits(bytes)) return Value::Error();
  }
  return call.Array(results);
}

// Frees what the condition computed, so that nested loops run in flat memory.
Value Holds(const Call& call, size_t element) {
  const Arena::Scope scope(call.arena());
  return call.Holds(element);
}

Value Filter(Call& call) {
  const std::span<const Value> items = call[0].items();
  ValueList kept;
  for (size_t i = 0; i < items.size(); ++i) {
    const Value holds = Holds(call, i);
    if (holds.failed()) return holds;
    if (holds.is_true()) kept.push_back(items[i]);
  }
  return call.Array(kept);
}

Value FindElement(Call& call) {
  const std::span<const Value> items = call[0].items();
  for (size_t i = 0; i < items.size(); ++i) {
    const Value holds = Holds(call, i);
    if (holds.failed()) return holds;
    if (holds.is_true()) return items[i];
  }
  return Value::Null();
}

template <bool StopAt>
Value Quantify(Call& call) {
  for (size_t i = 0; i < call[0].items().size(); ++i) {
    const Value holds = Holds(call, i);
    if (holds.failed() || holds.is_true() == StopAt) return holds;
  }
  return Value::Bool(!StopAt);
}

Value Reduce(Call& call) {
  const Arena::Mark mark(call.arena());
  Value so_far = call[1];
  for (const Value item : call[0].items()) {
    so_far = Compacted(call, mark, call.Run(2, so_far, item));
    if (so_far.failed()) break;
  }
  return so_far;
}

template <bool Average>
Value AddUp(Call& call) {
  const std::span<const Value> items = call[0].items();
  if (Average && items.empty()) return Value::Null();
  Sum exact;
  std::string rest;
  for (const Value& item : items) {
    const Arena::Scope scope(call.arena());
    const Value term = call.ApplyForNumber(&item - items.data());
    if (term.failed()) return term;
    if (!term.is_number()) {
      return call.Fail(absl::StrCat("needs numbers, but the one at index ", &item - items.data(),
                                    " is ", Describe(term)));
    }
    if (!exact.TryAdd(term)) rest = Sum::AddToRest(rest, term);
  }
  Decimal sum = exact.Total(rest);
  if (Average) sum = sum / Decimal(static_cast<int64_t>(items.size()));
  return sum.ok() ? sum.ToOperand(call.arena()) : call.Fail(sum.fault());
}

// The smallest or the largest of some values, and the place of the first such.
struct Winner {
  Value value = Value::Null();
  size_t index = 0;
};

// Among what `value_at` gives, skipping nulls. Its value is null if there is none, or a failure.
template <int Sign, typename ValueAt>
Winner FindWinner(const Call& call, size_t count, ValueAt value_at) {
  Winner best;
  for (size_t i = 0; i < count; ++i) {
    Value value = value_at(i);
    if (value.is_nullish()) continue;
    value = value.has_unreadable() ? call.Unreadable(0, value) : call.ToOrder(value);
    if (value.failed()) return {value};
    if (!best.value.is_null() && Ordinal(best.value).kind() != Ordinal(value).kind()) {
      return {call.Fail(
          absl::StrCat("compares unlike types: ", Describe(Spelled(best.value, call.arena())),
                       " and ", Describe(Spelled(value, call.arena()))))};
    }
    if (best.value.is_null() || Compare(value, best.value) * Sign > 0) best = {value, i};
  }
  return best;
}

template <int Sign>
Winner WinnerOfElements(const Call& call) {
  return FindWinner<Sign>(call, call[0].items().size(),
                          [&](size_t i) { return ApplyFrugally(call, i); });
}

template <int Sign>
Value Extreme(Call& call) {
  return WinnerOfElements<Sign>(call).value;
}

template <int Sign>
Value ExtremeElement(Call& call) {
  const Winner best = WinnerOfElements<Sign>(call);
  return best.value.is_null() || best.value.failed() ? best.value : call[0].items()[best.index];
}

template <int Sign>
Value ExtremeArgument(Call& call) {
  ValueList values;
  if (!call.EvalAll(values)) return Value::Error();
  // `greatest(level, "WARN")` compares with an enum, and `greatest(qty, 0)` with a number.
  if (const Value* other = std::ranges::find_if(values, &Value::is_enum); other != values.end()) {
    for (Value& value : values) value = call.AsEnum(other->enumeration(), value);
  } else if (std::ranges::any_of(values, &Value::is_number)) {
    for (Value& value : values) value = call.AsNumber(value);
  }
  return FindWinner<Sign>(call, values.size(), [&](size_t i) { return values[i]; }).value;
}

Value SortBy(Call& call) {
  const std::span<const Value> items = call[0].items();
  // Each element's key, which ends with its index, so that equal ones keep their order.
  absl::InlinedVector<absl::string_view, 16, ChargedAllocator<absl::string_view>> keys;
  const Evaluator::Scratch key(call.evaluator());
  for (size_t i = 0; i < items.size(); ++i) {
    Value value = ApplyFrugally(call, i);
    value = value.has_unreadable() ? call.Unreadable(0, value) : call.ToOrder(value);
    if (value.failed()) return value;
    key->Clear();
    AppendKey(value, *key, {.numbers_enums = true});
    key->Append(BytesOf(htobe32(i)));
    if (!call.Fits(key->size() / 2)) return Value::Error();
    keys.push_back(call.arena().Copy(key->view()));
  }
  std::ranges::sort(keys);
  ValueList sorted;
  for (const absl::string_view own : keys)
    sorted.push_back(items[be32toh(LoadAt<uint32_t>(own.end() - sizeof(uint32_t)))]);
  return call.Array(sorted);
}

Value Distinct(Call& call) {
  if (call[0].has_unreadable()) return call.Unreadable(0, call[0]);
  const std::span<const Value> items = call[0].items();
  ValueList kept;
  if (constexpr size_t kFew = 8; items.size() <= kFew) {
    for (const Value item : items) {
      if (std::ranges::none_of(kept, [&](Value other) { return Equal(item, other); }))
        kept.push_back(item);
    }
    return call.Array(kept);
  }
  absl::flat_hash_set<absl::string_view, absl::Hash<absl::string_view>, std::equal_to<>,
                      ChargedAllocator<absl::string_view>>
      seen(items.size() + items.size() / 4);
  const Evaluator::Scratch key(call.evaluator());
  for (const Value item : items) {
    key->Clear();
    AppendKey(item, *key);
    if (seen.insert(call.arena().Copy(key->view())).second) kept.push_back(item);
  }
  return call.Array(kept);
}

Value Join(Call& call) {
  if (call[0].has_unreadable()) return call.Unreadable(0, call[0]);
  const Evaluator::Scratch text(call.evaluator());
  TextJoiner joiner(*text);
  for (const Value item : call[0].items()) {
    joiner.Add(item, call.text(1));
    if (!call.Fits(joiner.text().size())) return Value::Error();
  }
  return call.Text(joiner.text());
}

}  // namespace

FunctionFamily ArrayFunctions() {
  return {
      "Arrays",
      {
          {.signature = "map(items: array, f: function) -> results",
           .description = "An array of the results of `f` for each element.",
           .examples = {{"map([{n: 1}, {}], x => x.n)", "[1, null]"},
                        {"map([5, 5], (x, i) => x + i)", "[5, 6]"}},
           .run = Map,
           .elements = Function::Elements::kVisits},
          {.signature = "filter(items: array, f: function) -> elements",
           .description = "The elements for which `f` is true.",
           .examples = {{"filter([1, 5, 9], x => x > 2)", "[5, 9]"}},
           .run = Filter,
           .elements = Function::Elements::kSelects},
          {.signature = "any(items: array, f?: function) -> boolean",
           .description = "Whether `f` is true for at least one element.",
           .examples = {{"any([1, 5], x => x > 2)", "true"}},
           .run = Quantify<true>,
           .elements = Function::Elements::kVisits},
          {.signature = "all(items: array, f?: function) -> boolean",
           .description = "Whether `f` is true for every element.",
           .examples = {{"all([1, 5], x => x > 2)", "false"}, {"all([])", "true"}},
           .run = Quantify<false>,
           .elements = Function::Elements::kVisits},
          {.signature = "sum(items: array, f?: function) -> number",
           .description =
               "The sum of the elements, or of the results of `f`. A null is a record error.",
           .examples = {{"sum([1.1, 2.2])", "3.3"}, {"sum([{qty: 2}, {qty: 3}], x => x.qty)", "5"}},
           .run = AddUp<false>,
           .elements = Function::Elements::kVisits},
          {.signature = "avg(items: array, f?: function) -> number",
           .description =
               "The mean of the elements, or of the results of `f`. It is null for an empty array.",
           .examples = {{"avg([1, 2])", "1.5"}},
           .run = AddUp<true>,
           .elements = Function::Elements::kVisits},
          {.signature = "min(items: array, f?: function) -> result",
           .description = "The smallest element, or the smallest result of `f`, skipping nulls. "
                          "Mixed types are a record error.",
           .examples = {{"min([3, null, 2])", "2"}},
           .run = Extreme<-1>,
           .orders = true,
           .elements = Function::Elements::kVisits},
          {.signature = "max(items: array, f?: function) -> result",
           .description = "Like `min`, but the largest.",
           .examples = {{R"(max(["a", "c"]))", R"("c")"}, {"max([])", "null"}},
           .run = Extreme<1>,
           .orders = true,
           .elements = Function::Elements::kVisits},
          {.signature = "least(a: any, more…: any) -> any",
           .description = "The smallest argument, by the rules of `min`.",
           .examples = {{"least(3, null, 2)", "2"}},
           .run = ExtremeArgument<-1>,
           .orders = true},
          {.signature = "greatest(a: any, more…: any) -> any",
           .description = "The largest argument, by the rules of `max`.",
           .examples = {{"greatest(-4, 0)", "0"}},
           .run = ExtremeArgument<1>,
           .orders = true},
          {.signature = "min_by(items: array, f: function) -> element",
           .description = "The first element with the smallest result of `f`, or null.",
           .examples = {{"min_by([{n: 2}, {n: 1}], x => x.n)", R"({"n": 1})"}},
           .run = ExtremeElement<-1>,
           .orders = true},
          {.signature = "max_by(items: array, f: function) -> element",
           .description = "The first element with the largest result of `f`, or null.",
           .examples = {{R"(max_by(["to", "be", "a"], s => length(s)))", R"("to")"}},
           .run = ExtremeElement<1>,
           .orders = true},
          {.signature = "sort_by(items: array, f?: function) -> elements",
           .description = "The elements sorted by the result of `f`, or by their own value. The "
                          "sort is stable, and nulls go last.",
           .examples = {{"sort_by([1, 3, 2], x => -x)", "[3, 2, 1]"}},
           .run = SortBy,
           .orders = true},
          {"find(items: array, f: function) -> element",
           "The first element for which `f` is true, or null.",
           {{"find([1, 5, 9], x => x > 2)", "5"}},
           FindElement},
          {"reduce(items: array, start: any, f: function) -> any",
           "Folds the array into one value. It calls `f` with the value so far, which begins as "
           "`start`, and each element in turn.",
           {{"reduce([2, 3], 1, (product, x) => product * x)", "6"}},
           Reduce},
          {"first(items: array) -> element",
           "The first element, or null.",
           {{"first([4, 5])", "4"}},
           [](Call& call) { return call[0].At(0).OrNull(); }},
          {"last(items: array) -> element",
           "The last element, or null.",
           {{"last([4, 5])", "5"}},
           [](Call& call) { return call[0].At(-1).OrNull(); }},
          {"distinct(items: array) -> elements",
           "The elements without duplicates, keeping the first of each.",
           {{R"(distinct([7, 7.0, "7"]))", R"([7, "7"])"}},
           Distinct},
          {"join(items: array, separator: text) -> text",
           "The elements joined into one string, skipping nulls.",
           {{R"(join(["a", null, 2], "-"))", R"("a-2")"}},
           Join},
      }};
}

}  // namespace sluice
