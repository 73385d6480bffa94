#include "expr/jsonpath/json_path.h"

#include <algorithm>
#include <iterator>
#include <span>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "expr/cells.h"
#include "expr/jsonpath/json_path_pattern.h"
#include "expr/jsonpath/json_path_syntax.h"
#include "expr/path.h"
#include "expr/regex/regex.h"
#include "expr/unreadable.h"
#include "record/enumeration.h"
#include "record/numbers/decimal.h"
#include "record/unicode.h"

namespace sluice {
namespace {

using jsonpath::Query;
using jsonpath::Segment;
using jsonpath::Selector;
using jsonpath::Term;

bool Less(Value a, Value b) {
  a = Ordinal(a);
  b = Ordinal(b);
  if (a.is_number() && b.is_number()) return CompareNumbers(a, b) < 0;
  return a.is_text() && b.is_text() && a.text() < b.text();
}

size_t CountChildren(Value value) { return value.items().size() + value.fields().size(); }

Value ChildAt(Value value, size_t index) {
  return value.is_array() ? value.items()[index] : value.fields()[index].value;
}

// The elements of `value` in place of it, as long as it is an array.
void AppendUnnested(Value value, ValueList& out) {
  if (!value.is_array()) out.push_back(value);
  for (const Value item : value.items()) AppendUnnested(item, out);
}

void Slice(const Selector& slice, std::span<const Value> items, ValueList& out) {
  if (slice.step == 0) return;
  const auto [first, stop] = slice.Bounds(std::ssize(items));
  for (int64_t i = first; slice.step > 0 ? i < stop : i > stop; i += slice.step) {
    out.push_back(items[i]);
  }
}

// One run of a query. Once the evaluator has aborted, results mean nothing.
//
// Filters and descents inside each other multiply their work, so it is counted, in steps that each
// take about as long as a visit to one value. A run may take time in proportion to its input's
// size.
class Walk final : public JsonPath::Filters {
 public:
  // One that `masks` finds more than the RFC does: see MatchEditor.
  Walk(absl::string_view code, Value root, Evaluator& evaluator, bool masks = false)
      : masks_(masks),
        code_(code),
        root_(root),
        evaluator_(evaluator),
        steps_left_(kBaseSteps + root.json_size() * std::clamp<size_t>(code.size() / 2, 16, 256)) {}

  void Follow(std::span<const Segment> segments, ValueList& nodes) {
    for (const Segment& segment : segments) {
      ValueList next;
      ValueList stack(nodes.rbegin(), nodes.rend());
      while (!stack.empty()) {
        const Value node = stack.back();
        stack.pop_back();
        for (const Selector& selector : segment.selectors) {
          if (!Spend(1) || !evaluator_.Fits(next.size() * 4, code_)) return nodes.clear();
          Select(selector, node, next);
          if (masks_ && !segment.descends && selector.type == Selector::Type::kName)
            SelectInElements(selector, node, next);
        }
        if (segment.descends && !Spend(CountChildren(node))) return nodes.clear();
        for (size_t i = segment.descends ? CountChildren(node) : 0; i-- > 0;) {
          if (const Value child = ChildAt(node, i); child.is_container()) stack.push_back(child);
        }
      }
      nodes = std::move(next);
    }
  }

  Value Single(const Query& query, Value current) const {
    Value value = query.from_root ? root_ : current;
    for (const Segment& segment : query.segments) value = Pick(segment.selectors[0], value);
    return value;
  }

  bool Holds(const Term& filter, Value part) override {
    const Arena::Scope scope(evaluator_.arena());
    return Spend(1) && MayBe(true, filter, part);
  }

  bool Conclude() override {
    if (met_unreadable()) FailAsUnreadable(unreadable_, code_, evaluator_);
    return !met_unreadable() && evaluator_.aborted().ok();
  }

 private:
  static constexpr size_t kBaseSteps = 20'000'000;
  static constexpr size_t kBytesPerStep = 8;

  // All that a filter can ask of a query's matches.
  struct Matches {
    size_t count = 0;
    Value first;
  };

  Value Pick(const Selector& selector, Value value) const {
    if (selector.type != Selector::Type::kName) return value.At(selector.start.value_or(0));
    const Value exact = value.Find(selector.name);
    if (!exact.is_missing() || !masks_ || IsAscii(selector.name)) return exact;
    for (const Field& field : value.fields()) {
      if (AreEquivalent(field.name.text(), selector.name)) return field.value;
    }
    return {};
  }

  // False, having aborted, if the run is to stop.
  bool Spend(size_t steps) {
    if (steps < steps_left_) {
      steps_left_ -= steps;
      return evaluator_.Proceed();
    }
    if (evaluator_.aborted().ok()) {
      Stop(absl::StrCat("the JSONPath ", Code(code_), " is too much work on ",
                        Counted(root_.json_size(), "byte"),
                        ": it reads the same values again and again; nest fewer filters and `..`"));
    }
    steps_left_ = 0;
    return false;
  }

  // Whether a filter has had to read what can't be read.
  bool met_unreadable() const { return unreadable_.has_unreadable(); }

  // Notes that a filter reads all of `value`.
  void Read(Value value) {
    if (!met_unreadable()) unreadable_ = value;
  }

  bool SpendOnBytes(size_t bytes) { return Spend(1 + bytes / kBytesPerStep); }

  void Stop(std::string message) {
    evaluator_.Abort(Failure(ProblemKind::kLimit, std::move(message)));
    steps_left_ = 0;
  }

  // Numbers are read in full, and texts only as far as the shorter goes.
  bool SpendOnComparing(Value a, Value b) {
    if (a.kind() != b.kind() || a.is_container()) return Spend(1);
    const size_t shorter = std::min(a.text().size(), b.text().size());
    return SpendOnBytes(a.is_number() ? a.text().size() + b.text().size() : shorter);
  }

  // A cell is read as the kind of value that it is compared with. One that spells something else
  // stays text, and so doesn't match, as is usual in JSONPath. So it is with text and an enum.
  Value ReadLike(Value other, Value value) {
    if (other.is_enum() && value.is_text()) {
      const Value named = other.enumeration().Find(value.text());
      if (!named.is_missing()) return named;
    }
    if (!value.is_cell() || !(other.is_number() || other.is_bool())) return value;
    const Value read =
        other.is_number() ? NumberInCell(value, evaluator_.arena()) : BoolInCell(value);
    return read.failed() ? value : read;
  }

  // The RFC's equality, which doesn't normalise text, and in which two missing values are equal.
  bool Same(Value a, Value b) {
    a = ReadLike(b, a);
    b = ReadLike(a, b);
    if (!SpendOnComparing(a, b) || a.kind() != b.kind()) return false;
    if (a.is_number()) return CompareNumbers(a.text(), b.text()) == 0;
    if (a.is_array()) {
      return std::ranges::equal(a.items(), b.items(), [&](Value x, Value y) { return Same(x, y); });
    }
    if (!a.is_object()) return a.text() == b.text();
    return a.fields().size() == b.fields().size() &&
           std::ranges::all_of(a.fields(), [&](const Field& field) {
             return Same(field.value, b.Find(field.name.text()));
           });
  }

  void Select(const Selector& selector, Value node, ValueList& out) {
    switch (selector.type) {
      case Selector::Type::kName:
      case Selector::Type::kIndex:
        if (const Value child = Pick(selector, node); !child.is_missing()) out.push_back(child);
        break;
      case Selector::Type::kSlice: {
        const size_t before = out.size();
        Slice(selector, node.items(), out);
        Spend(out.size() - before);
        break;
      }
      case Selector::Type::kWildcard:
      case Selector::Type::kFilter:
        for (size_t i = 0; i < CountChildren(node) && Spend(1); ++i) {
          const Value child = ChildAt(node, i);
          if (selector.filter == nullptr || Holds(*selector.filter, child)) out.push_back(child);
        }
    }
  }

  void SelectInElements(const Selector& name, Value node, ValueList& out) {
    for (const Value item : node.items()) {
      if (!Spend(1)) return;
      Select(name, item, out);
      SelectInElements(name, item, out);
    }
  }

  // Adds what a singular query gives for each element of the arrays that its names meet, be that
  // missing.
  void AddEach(std::span<const Segment> segments, Value value, ValueList& out) {
    if (segments.empty()) return out.push_back(value);
    const Selector& selector = segments.front().selectors[0];
    if (!masks_ || selector.type != Selector::Type::kName || value.items().empty())
      return AddEach(segments.subspan(1), Pick(selector, value), out);
    for (const Value item : value.items()) {
      if (Spend(1)) AddEach(segments, item, out);
    }
  }

  ValueList ValuesOf(const Term& term, Value current) {
    if (term.type != Term::Type::kQuery) return {ValueOf(term, current)};
    ValueList values;
    AddEach(term.query.segments, term.query.from_root ? root_ : current, values);
    return values;
  }

  Matches All(const Query& query, Value current) {
    if (query.from_root) {
      if (const auto found = from_root_.find(&query); found != from_root_.end())
        return found->second;
    }
    ValueList nodes = {query.from_root ? root_ : current};
    Follow(query.segments, nodes);
    const Matches matches{nodes.size(), nodes.empty() ? Value() : nodes[0]};
    if (query.from_root) from_root_.emplace(&query, matches);
    return matches;
  }

  Value Count(size_t count) const {
    return Value::Integer(static_cast<int64_t>(count), evaluator_.arena());
  }

  Value ValueOf(const Term& term, Value current) {
    switch (term.type) {
      case Term::Type::kQuery:
        return Single(term.query, current);
      case Term::Type::kLength: {
        const Value value = ValueOf(term.operands[0], current);
        if (value.is_text()) {
          Read(value);
          return SpendOnBytes(value.text().size()) ? Count(CountCodePoints(value.text())) : Value();
        }
        return value.is_container() ? Count(CountChildren(value)) : Value();
      }
      case Term::Type::kCount:
        return Count(All(term.operands[0].query, current).count);
      case Term::Type::kValue: {
        const Matches matches = All(term.operands[0].query, current);
        return matches.count == 1 ? matches.first : Value();
      }
      default:
        return term.literal;
    }
  }

  // Whether the term is `wanted`. If its names meet arrays, it is enough that it is so for some of
  // their elements.
  bool MayBe(bool wanted, const Term& term, Value current) {
    const auto may_be = [&](const Term& operand) { return MayBe(wanted, operand, current); };
    switch (term.type) {
      case Term::Type::kQuery:
        if (!term.query.is_singular()) return (All(term.query, current).count > 0) == wanted;
        return std::ranges::any_of(ValuesOf(term, current),
                                   [&](Value value) { return value.is_missing() != wanted; });
      case Term::Type::kNot:
        return MayBe(!wanted, term.operands[0], current);
      case Term::Type::kAnd:
      case Term::Type::kOr:
        return (term.type == Term::Type::kAnd) == wanted
                   ? std::ranges::all_of(term.operands, may_be)
                   : std::ranges::any_of(term.operands, may_be);
      default:
        break;
    }
    const ValueList left = ValuesOf(term.operands[0], current);
    const ValueList right = ValuesOf(term.operands[1], current);
    return std::ranges::any_of(left, [&](Value a) {
      return Spend(right.size()) &&
             std::ranges::any_of(right, [&](Value b) { return Compare(term, a, b) == wanted; });
    });
  }

  bool Compare(const Term& term, Value a, Value b) {
    for (const Value side : {a, b}) {
      if (side.is_unreadable() || (side.has_unreadable() && a.kind() == b.kind())) Read(side);
    }
    if (term.type != Term::Type::kMatch && term.type != Term::Type::kSearch) {
      if (term.type != Term::Type::kEqual && a.is_cell() && b.is_cell()) {
        for (const Value side : {a, b}) AbortIfNumberInCell(side, code_, evaluator_);
      }
      a = ReadLike(b, a);
      b = ReadLike(a, b);
    }
    if (term.type == Term::Type::kEqual) return Same(a, b);
    if (!SpendOnComparing(a, b)) return false;
    if (term.type == Term::Type::kLess) return Less(a, b);
    if (term.type == Term::Type::kLessOrEqual) {
      const bool is_by_number =
          (a.is_enum() || b.is_enum()) && Ordinal(a).kind() == Ordinal(b).kind();
      return is_by_number ? !Less(b, a) : Less(a, b) || Same(a, b);
    }
    if (!a.is_text() || !b.is_text()) return false;
    if (!SpendOnBytes(a.text().size() + (term.regex ? 0 : b.text().size()))) return false;
    const auto computed =
        term.regex ? nullptr : evaluator_.Prepare(jsonpath::CompilePattern, b.text());
    const Prepared* regex = term.regex ? term.regex.get() : computed.get();
    if (regex == nullptr) {
      Stop(evaluator_.cause());
      return false;
    }
    return static_cast<const Regex*>(regex)->re().Match(
        Regex::Piece(a.text()), 0, a.text().size(),
        term.type == Term::Type::kMatch ? RE2::ANCHOR_BOTH : RE2::UNANCHORED, nullptr, 0);
  }

  bool masks_;
  absl::string_view code_;
  Value root_;
  Evaluator& evaluator_;
  size_t steps_left_;
  Value unreadable_;
  // A query from the root gives the same for each value that a filter looks at.
  absl::flat_hash_map<const Query*, Matches> from_root_;
};

size_t RegexBytes(const Query& query);

size_t RegexBytes(const Term& term) {
  size_t bytes = RegexBytes(term.query) + (term.regex ? term.regex->bytes() : 0);
  for (const Term& operand : term.operands) bytes += RegexBytes(operand);
  return bytes;
}

size_t RegexBytes(const Query& query) {
  size_t bytes = 0;
  for (const Segment& segment : query.segments) {
    for (const Selector& selector : segment.selectors)
      bytes += selector.filter ? RegexBytes(*selector.filter) : 0;
  }
  return bytes;
}

class CompiledPath final : public JsonPath {
 public:
  absl::Status Parse(absl::string_view text, const Limits& limits) {
    code_ = arena_.Copy(text);
    ASSIGN_OR_RETURN(query_, jsonpath::Parse(text, limits, arena_));
    is_singular_ = query_.is_singular();
    return absl::OkStatus();
  }

  absl::string_view code() const override { return code_; }
  const Query& query() const override { return query_; }
  size_t bytes() const override { return RegexBytes(query_); }

  std::unique_ptr<Filters> NewFilters(Value root, Evaluator& evaluator) const override {
    return std::make_unique<Walk>(code_, root, evaluator, /*masks=*/true);
  }

  void AddTo(FieldSet& fields) const override {
    // A filter may read from the root.
    const auto has_filter = [](const Segment& segment) {
      return std::ranges::any_of(
          segment.selectors, [](const Selector& selector) { return selector.filter != nullptr; });
    };
    if (std::ranges::any_of(query_.segments, has_filter)) return fields.AddAll();
    FieldSet* part = &fields;
    for (const Segment& segment : query_.segments) {
      if (segment.descends || segment.selectors.size() > 1 ||
          segment.selectors[0].type != Selector::Type::kName)
        break;
      part = &part->Field(segment.selectors[0].name);
    }
    part->AddAll();
  }

  bool Select(Value root, Evaluator& evaluator, ValueList& matches) const override {
    Walk walk(code_, root, evaluator);
    matches = {is_singular_ ? walk.Single(query_, root) : root};
    if (!is_singular_) {
      walk.Follow(query_.segments, matches);
    } else if (matches[0].is_missing()) {
      matches.clear();
    }
    return walk.Conclude();
  }

  std::string ExplainMiss(Value root, Evaluator& evaluator, bool enters_arrays) const override {
    const auto [segment, last] = FindMiss(root, evaluator, enters_arrays);
    if (segment == nullptr) return "";
    const std::vector<std::string> names = SomeNames(last);
    if (std::string guess = GuessInDepth(*segment, last); !guess.empty()) return guess;
    if (names.empty()) {
      const bool skips_array =
          last.is_array() && !segment->descends && !segment->selectors[0].name.empty();
      return absl::StrCat("; it stopped at ", KindPhrase(last.kind()),
                          skips_array ? "; for its elements, put `[*]` after its name" : "");
    }
    return absl::StrCat("; where it stopped, the fields are ", CodeList(names),
                        DidYouMean(segment->selectors[0].name, names));
  }

  std::string GuessAtMiss(Value root, Evaluator& evaluator) const override {
    const auto [segment, last] = FindMiss(root, evaluator, /*enters_arrays=*/true);
    if (segment == nullptr || segment->selectors[0].name.empty()) return "";
    const std::string guess = DidYouMean(segment->selectors[0].name, SomeNames(last));
    return guess.empty() ? GuessInDepth(*segment, last) : guess;
  }

 private:
  // For `..name`: a name like it in the first few values below `value`, or "".
  static std::string GuessInDepth(const Segment& segment, Value value) {
    constexpr size_t kMostSearched = 256;
    if (!segment.descends || segment.selectors[0].name.empty()) return "";
    ValueList values = {value};
    const auto visit = [&](Value part) {
      if (part.is_container() && values.size() < kMostSearched) values.push_back(part);
    };
    std::vector<std::string> names;
    for (size_t next = 0; next < values.size();) {
      const Value parent = values[next++];
      if (next > 1) std::ranges::move(SomeNames(parent), std::back_inserter(names));
      for (const Value item : parent.items()) visit(item);
      for (const Field& field : parent.fields()) visit(field.value);
    }
    return DidYouMean(segment.selectors[0].name, names);
  }

  // The first segment that matches nothing, or null, and the first value that it was tried on.
  std::pair<const Segment*, Value> FindMiss(Value root, Evaluator& evaluator,
                                            bool enters_arrays) const {
    ValueList nodes = {root};
    for (const Segment& segment : query_.segments) {
      if (enters_arrays && segment.selectors[0].type == Selector::Type::kName) {
        for (const Value node : std::exchange(nodes, {})) AppendUnnested(node, nodes);
        if (nodes.empty()) return {};
      }
      const Value last = nodes[0];
      Walk(code_, root, evaluator, enters_arrays).Follow({&segment, 1}, nodes);
      if (nodes.empty()) return {&segment, last};
    }
    return {};
  }

  Arena arena_;
  absl::string_view code_;
  Query query_;
  bool is_singular_ = false;
};

}  // namespace

absl::StatusOr<std::unique_ptr<const JsonPath>> JsonPath::Compile(absl::string_view text,
                                                                  const Limits& limits) {
  auto path = std::make_unique<CompiledPath>();
  RETURN_IF_ERROR(path->Parse(text, limits));
  return path;
}

}  // namespace sluice
