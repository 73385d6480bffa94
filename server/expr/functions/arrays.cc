#include <string>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "expr/call.h"
#include "expr/function.h"
#include "record/decimal.h"
#include "record/fields.h"
#include "record/key.h"
#include "record/text_joiner.h"

namespace sluice {
namespace {

Value Map(Call& call) {
  ValueList results;
  size_t bytes = 0;
  for (const Value item : call[0].items()) {
    results.push_back(call.Apply(item).OrNull());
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
Value Sum(Call& call) {
  const std::span<const Value> items = call[0].items();
  if (Average && items.empty()) return Value::Null();
  Decimal sum;
  for (const Value& item : items) {
    const Arena::Scope scope(call.arena());
    const Value term = call.Apply(item);
    if (term.failed()) return term;
    if (!term.is_number()) {
      return call.Fail(absl::StrCat("needs numbers, but the one at index ", &item - items.data(),
                                    " is ", Describe(term)));
    }
    sum = sum + Decimal::Parse(term.text());
  }
  if (Average) sum = sum / Decimal(static_cast<int64_t>(items.size()));
  return sum.ok() ? sum.ToValue(call.arena()) : call.Fail(sum.fault());
}

template <int Sign>
Value Extreme(Call& call) {
  Value best = Value::Null();
  for (const Value item : call[0].items()) {
    const Value value = call.Apply(item);
    if (value.failed()) return value;
    if (value.is_nullish()) continue;
    if (!best.is_null() && best.kind() != value.kind()) {
      return call.Fail(
          absl::StrCat("compares unlike types: ", Describe(best), " and ", Describe(value)));
    }
    if (best.is_null() || Compare(value, best) * Sign > 0) best = value;
  }
  return best;
}

Value Distinct(Call& call) {
  absl::flat_hash_set<std::string> seen;
  ValueList kept;
  for (const Value item : call[0].items()) {
    if (seen.insert(KeyOf(item)).second) kept.push_back(item);
  }
  return call.Array(kept);
}

Value Join(Call& call) {
  TextJoiner joiner;
  for (const Value item : call[0].items()) {
    joiner.Add(item, call.text(1));
    if (!call.Fits(joiner.text().size())) return Value::Error();
  }
  return call.Text(joiner.text());
}

}  // namespace

FunctionFamily ArrayFunctions() {
  return {"Arrays",
          {
              {"map(items: array, f: function)",
               "What `f` gives for each element.",
               {{"map([{n: 1}, {}], x => x.n)", "[1, null]"}},
               Map},
              {"filter(items: array, f: function)",
               "The elements for which `f` holds.",
               {{"filter([1, 5, 9], x => x > 2)", "[5, 9]"}},
               Filter},
              {"any(items: array, f?: function)",
               "Whether `f` holds for some element.",
               {{"any([1, 5], x => x > 2)", "true"}},
               Quantify<true>},
              {"all(items: array, f?: function)",
               "Whether `f` holds for every element.",
               {{"all([1, 5], x => x > 2)", "false"}, {"all([])", "true"}},
               Quantify<false>},
              {"sum(items: array, f?: function)",
               "The sum of the elements, or of what `f` gives for them. A null is a record error.",
               {{"sum([1.1, 2.2])", "3.3"}, {"sum([{qty: 2}, {qty: 3}], x => x.qty)", "5"}},
               Sum<false>},
              {"avg(items: array, f?: function)",
               "Their mean, or null if there are none.",
               {{"avg([1, 2])", "1.5"}},
               Sum<true>},
              {"min(items: array, f?: function)",
               "The smallest, skipping nulls. Unlike types are a record error.",
               {{"min([3, null, 2])", "2"}},
               Extreme<-1>},
              {"max(items: array, f?: function)",
               "The largest, likewise.",
               {{R"(max(["a", "c"]))", R"("c")"}, {"max([])", "null"}},
               Extreme<1>},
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
