#include <algorithm>
#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "expr/call.h"
#include "expr/function.h"
#include "record/decimal.h"
#include "record/fields.h"
#include "record/key.h"
#include "record/sum.h"
#include "record/text_joiner.h"

namespace sluice {
namespace {

// What the lambda gives for `item`. If that is much less than it computed on the way, the rest is
// freed, so that nested loops run in flat memory.
Value ApplyFrugally(const Call& call, Value item) {
  const Arena::Mark mark(call.arena());
  const Value result = call.Apply(item);
  if (mark.bytes() < 256 || result.failed() ||
      (!result.is_binary() && mark.bytes() < 32 * result.json_size()))
    return result;
  const Evaluator::Scratch packed(call.evaluator());
  Pack(result, *packed);
  mark.Rewind();
  return call.evaluator().Unpack(call.arena().Copy(packed->view()));
}

Value Map(Call& call) {
  ValueList results;
  size_t bytes = 0;
  for (const Value item : call[0].items()) {
    results.push_back(Spelled(ApplyFrugally(call, item), call.arena()).OrNull());
    bytes += results.back().json_size();
    if (results.back().failed() || !call.Fits(bytes)) return Value::Error();
  }
  return call.Array(results);
}

// Frees what the condition computed, so that nested loops run in flat memory.
Value Holds(const Call& call, Value item) {
  const Arena::Scope scope(call.arena());
  return call.Holds(item);
}

Value Filter(Call& call) {
  ValueList kept;
  for (const Value item : call[0].items()) {
    const Value holds = Holds(call, item);
    if (holds.failed()) return holds;
    if (holds.is_true()) kept.push_back(item);
  }
  return call.Array(kept);
}

template <bool StopAt>
Value Quantify(Call& call) {
  for (const Value item : call[0].items()) {
    const Value holds = Holds(call, item);
    if (holds.failed() || holds.is_true() == StopAt) return holds;
  }
  return Value::Bool(!StopAt);
}

template <bool Average>
Value AddUp(Call& call) {
  const std::span<const Value> items = call[0].items();
  if (Average && items.empty()) return Value::Null();
  Sum exact;
  std::string rest;
  for (const Value& item : items) {
    const Arena::Scope scope(call.arena());
    const Value term = call.Apply(item);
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

template <int Sign>
Value Extreme(Call& call) {
  Value best = Value::Null();
  for (const Value item : call[0].items()) {
    const Value value = ApplyFrugally(call, item);
    if (value.failed()) return value;
    if (value.is_nullish()) continue;
    if (value.has_unreadable()) return call.Unreadable(0, value);
    if (!best.is_null() && best.kind() != value.kind()) {
      return call.Fail(
          absl::StrCat("compares unlike types: ", Describe(Spelled(best, call.arena())), " and ",
                       Describe(Spelled(value, call.arena()))));
    }
    call.ObserveOrder(value);
    if (best.is_null() || Compare(value, best) * Sign > 0) best = value;
  }
  return best;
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
          {.signature = "map(items: array, f: function)",
           .description = "What `f` gives for each element.",
           .examples = {{"map([{n: 1}, {}], x => x.n)", "[1, null]"}},
           .run = Map,
           .elements = Function::Elements::kVisits},
          {.signature = "filter(items: array, f: function)",
           .description = "The elements for which `f` holds.",
           .examples = {{"filter([1, 5, 9], x => x > 2)", "[5, 9]"}},
           .run = Filter,
           .elements = Function::Elements::kSelects},
          {.signature = "any(items: array, f?: function)",
           .description = "Whether `f` holds for some element.",
           .examples = {{"any([1, 5], x => x > 2)", "true"}},
           .run = Quantify<true>,
           .elements = Function::Elements::kVisits},
          {.signature = "all(items: array, f?: function)",
           .description = "Whether `f` holds for every element.",
           .examples = {{"all([1, 5], x => x > 2)", "false"}, {"all([])", "true"}},
           .run = Quantify<false>,
           .elements = Function::Elements::kVisits},
          {.signature = "sum(items: array, f?: function)",
           .description =
               "The sum of the elements, or of what `f` gives for them. A null is a record error.",
           .examples = {{"sum([1.1, 2.2])", "3.3"}, {"sum([{qty: 2}, {qty: 3}], x => x.qty)", "5"}},
           .run = AddUp<false>,
           .elements = Function::Elements::kVisits},
          {.signature = "avg(items: array, f?: function)",
           .description = "Their mean, or null if there are none.",
           .examples = {{"avg([1, 2])", "1.5"}},
           .run = AddUp<true>,
           .elements = Function::Elements::kVisits},
          {.signature = "min(items: array, f?: function)",
           .description = "The smallest, skipping nulls. Unlike types are a record error.",
           .examples = {{"min([3, null, 2])", "2"}},
           .run = Extreme<-1>,
           .orders = true,
           .elements = Function::Elements::kVisits},
          {.signature = "max(items: array, f?: function)",
           .description = "The largest, likewise.",
           .examples = {{R"(max(["a", "c"]))", R"("c")"}, {"max([])", "null"}},
           .run = Extreme<1>,
           .orders = true,
           .elements = Function::Elements::kVisits},
          {"first(items: array)",
           "The first element, or null.",
           {{"first([4, 5])", "4"}},
           [](Call& call) { return call[0].At(0).OrNull(); }},
          {"last(items: array)",
           "The last element, or null.",
           {{"last([4, 5])", "5"}},
           [](Call& call) { return call[0].At(-1).OrNull(); }},
          {"distinct(items: array)",
           "The first of each set of equal elements.",
           {{R"(distinct([7, 7.0, "7"]))", R"([7, "7"])"}},
           Distinct},
          {"join(items: array, separator: text)",
           "The elements as one text, skipping nulls.",
           {{R"(join(["a", null, 2], "-"))", R"("a-2")"}},
           Join},
      }};
}

}  // namespace sluice
