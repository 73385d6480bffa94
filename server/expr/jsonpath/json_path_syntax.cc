#include "expr/jsonpath/json_path_syntax.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "expr/jsonpath/json_path_pattern.h"
#include "expr/syntax/fault.h"
#include "record/json/json_text.h"
#include "record/json/json_tokens.h"

namespace sluice::jsonpath {
namespace {

using Type = Term::Type;

struct FunctionType {
  absl::string_view name;
  Type type;
  size_t arguments;
  bool takes_query;
};

constexpr auto kFunctions = std::to_array<FunctionType>({
    {"length", Type::kLength, 1, false},
    {"count", Type::kCount, 1, true},
    {"value", Type::kValue, 1, true},
    {"match", Type::kMatch, 2, false},
    {"search", Type::kSearch, 2, false},
});

struct Comparison {
  absl::string_view symbol;
  Type type;
  bool swapped;
  bool negated;
};

constexpr auto kComparisons = std::to_array<Comparison>({
    {"==", Type::kEqual, false, false},
    {"!=", Type::kEqual, false, true},
    {"<=", Type::kLessOrEqual, false, false},
    {">=", Type::kLessOrEqual, true, false},
    {"<", Type::kLess, false, false},
    {">", Type::kLess, true, false},
});

bool IsNameByte(char c) {
  return absl::ascii_isalnum(c) || c == '_' || static_cast<uint8_t>(c) >= 0x80;
}

bool GivesValue(const Term& term) {
  return term.type == Type::kQuery ? term.query.is_singular() : term.type < Type::kMatch;
}

Term Wrap(Type type, Term operand) {
  Term term{type};
  term.operands.push_back(std::move(operand));
  return term;
}

class Parser {
 public:
  Parser(absl::string_view text, const Limits& limits, Arena& arena)
      : text_(text), limits_(limits), arena_(arena) {}

  absl::StatusOr<Query> Whole() {
    if (absl::StartsWith(text_, "**") || absl::StartsWith(text_, "..") ||
        absl::StartsWith(text_, "$.**"))
      return FaultAt(0, "a field at any depth is written `$..name`");
    Query query;
    if (!Take("$") && Peek() != '[') {
      ASSIGN_OR_RETURN(query.segments.emplace_back().selectors.emplace_back(), Shorthand());
    }
    RETURN_IF_ERROR(Segments(query));
    if (at_ < text_.size()) return Expected("`.` or `[`");
    return query;
  }

 private:
  char Peek() const { return at_ < text_.size() ? text_[at_] : '\0'; }

  bool Take(absl::string_view symbol) {
    const bool found = absl::StartsWith(text_.substr(at_), symbol);
    at_ += found ? symbol.size() : 0;
    return found;
  }

  void SkipSpace() {
    while (IsJsonSpace(Peek())) ++at_;
  }

  // Takes `symbol` with the space around it, or nothing.
  bool TakeSpaced(absl::string_view symbol) {
    const size_t before = at_;
    SkipSpace();
    if (!Take(symbol)) {
      at_ = before;
      return false;
    }
    SkipSpace();
    return true;
  }

  absl::Status Expected(absl::string_view wanted) const {
    if (at_ == text_.size())
      return FaultAt(at_, absl::StrCat("expected ", wanted, " at the end of the JSONPath"));
    return FaultAt(at_, absl::StrCat("expected ", wanted, " in the JSONPath, found ",
                                     Code(Shorten(text_.substr(at_), 12)),
                                     "; an unusual name is written `$[\"a name\"]`"));
  }

  absl::Status Segments(Query& query) {
    while (true) {
      const size_t before = at_;
      SkipSpace();
      if (Peek() != '.' && Peek() != '[') {
        at_ = before;
        return absl::OkStatus();
      }
      Segment& segment = query.segments.emplace_back();
      segment.descends = Take("..");
      if (!Take("[")) {
        if (!segment.descends) ++at_;
        ASSIGN_OR_RETURN(segment.selectors.emplace_back(), Shorthand());
        continue;
      }
      SkipSpace();
      do {
        ASSIGN_OR_RETURN(segment.selectors.emplace_back(), Bracketed());
      } while (TakeSpaced(","));
      SkipSpace();
      if (!Take("]")) return Expected("`,` or `]`");
    }
  }

  absl::StatusOr<Selector> Shorthand() {
    if (Take("*")) return Selector{Selector::Type::kWildcard};
    if (!IsNameByte(Peek()) || IsDigit(Peek())) return Expected("a name");
    Selector selector{Selector::Type::kName};
    while (IsNameByte(Peek())) selector.name += text_[at_++];
    return selector;
  }

  absl::StatusOr<Selector> Bracketed() {
    if (Take("*")) return Selector{Selector::Type::kWildcard};
    if (Peek() == '"' || Peek() == '\'') {
      ASSIGN_OR_RETURN(std::string name, Quoted());
      return Selector{Selector::Type::kName, std::move(name)};
    }
    if (TakeSpaced("?")) {
      ASSIGN_OR_RETURN(Term filter, Disjunction());
      return Selector{.type = Selector::Type::kFilter,
                      .filter = std::make_unique<Term>(std::move(filter))};
    }
    Selector selector{Selector::Type::kIndex};
    ASSIGN_OR_RETURN(selector.start, OptionalInteger());
    if (!TakeSpaced(":")) {
      if (!selector.start) return Expected("a quoted name, an index, `*` or `?`");
      return selector;
    }
    selector.type = Selector::Type::kSlice;
    ASSIGN_OR_RETURN(selector.end, OptionalInteger());
    if (TakeSpaced(":")) {
      ASSIGN_OR_RETURN(const std::optional<int64_t> step, OptionalInteger());
      selector.step = step.value_or(1);
    }
    return selector;
  }

  absl::StatusOr<std::optional<int64_t>> OptionalInteger() {
    constexpr int64_t kLargest = (int64_t{1} << 53) - 1;
    if (!IsDigit(Peek()) && Peek() != '-') return std::nullopt;
    const absl::string_view digits = text_.substr(at_, JsonNumberLength(text_.substr(at_)));
    int64_t value = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
    if (error != std::errc() || end != digits.end() || digits == "-0" || value > kLargest ||
        value < -kLargest) {
      return FaultAt(at_, "an index must be a whole number below 2^53");
    }
    at_ += digits.size();
    return value;
  }

  absl::StatusOr<std::string> Quoted() {
    const size_t begin = at_;
    const char quote = text_[at_++];
    std::string text;
    while (Peek() != quote) {
      if (at_ == text_.size()) return FaultAt(begin, "this name has no closing quote");
      if (static_cast<uint8_t>(Peek()) < 0x20)
        return FaultAt(at_, "a control character must be escaped");
      if (Peek() != '\\') {
        text += text_[at_++];
      } else if (quote == '\'' && Take("\\'")) {
        text += quote;
      } else {
        const size_t length = ReadEscape(text_.substr(at_), text);
        if (length == 0 || (text_[at_ + 1] == '"' && quote != '"')) {
          return FaultAt(at_, absl::StrCat(Code(text_.substr(at_, 2)), " is no escape here"));
        }
        at_ += length;
      }
    }
    ++at_;
    if (!IsValidUtf8(text)) return FaultAt(begin, "this name has half a surrogate pair");
    return text;
  }

  template <typename ParseOperand>
  absl::StatusOr<Term> Chain(Type type, absl::string_view symbol, ParseOperand operand) {
    Term chain{type};
    do {
      ASSIGN_OR_RETURN(chain.operands.emplace_back(), operand());
    } while (TakeSpaced(symbol));
    return chain;
  }

  absl::Status Deepen() {
    if (++depth_ <= limits_.max_expression_depth) return absl::OkStatus();
    return FaultAt(at_, absl::StrCat("the JSONPath nests deeper than --max-expression-depth (",
                                     limits_.max_expression_depth, " levels)"));
  }

  absl::StatusOr<Term> Disjunction() {
    const absl::Cleanup leave = [this] { --depth_; };
    RETURN_IF_ERROR(Deepen());
    return Chain(Type::kOr, "||",
                 [this] { return Chain(Type::kAnd, "&&", [this] { return Test(); }); });
  }

  absl::StatusOr<Term> Test() {
    const bool negated = TakeSpaced("!");
    const size_t begin = at_;
    const auto finish = [&](Term term) {
      return negated ? Wrap(Type::kNot, std::move(term)) : std::move(term);
    };
    if (TakeSpaced("(")) {
      ASSIGN_OR_RETURN(Term inner, Disjunction());
      SkipSpace();
      if (!Take(")")) return Expected("`)`");
      return finish(std::move(inner));
    }
    ASSIGN_OR_RETURN(Term left, Operand());
    for (const Comparison& comparison : kComparisons) {
      if (!negated && TakeSpaced(comparison.symbol))
        return Compare(comparison, std::move(left), begin);
    }
    if (left.type != Type::kQuery && left.type < Type::kMatch)
      return Expected("a comparison such as `==`");
    return finish(std::move(left));
  }

  absl::StatusOr<Term> Compare(const Comparison& comparison, Term left, size_t begin) {
    Term term = Wrap(comparison.type, std::move(left));
    ASSIGN_OR_RETURN(term.operands.emplace_back(), Operand());
    if (!std::ranges::all_of(term.operands, GivesValue)) {
      return FaultAt(begin, "each side of a comparison must be a single value");
    }
    if (comparison.swapped) std::swap(term.operands[0], term.operands[1]);
    return comparison.negated ? Wrap(Type::kNot, std::move(term)) : std::move(term);
  }

  absl::StatusOr<Term> Operand() {
    if (Peek() == '$' || Peek() == '@') {
      Term term{Type::kQuery};
      term.query.from_root = text_[at_++] == '$';
      RETURN_IF_ERROR(Segments(term.query));
      return term;
    }
    if (Peek() == '"' || Peek() == '\'') {
      ASSIGN_OR_RETURN(const std::string text, Quoted());
      return Term{Type::kLiteral, Value::CopyText(text, arena_)};
    }
    if (const size_t length = JsonNumberLength(text_.substr(at_)); length > 0) {
      at_ += length;
      return Term{Type::kLiteral, Value::Number(arena_.Copy(text_.substr(at_ - length, length)))};
    }
    if (Take("true")) return Term{Type::kLiteral, Value::Bool(true)};
    if (Take("false")) return Term{Type::kLiteral, Value::Bool(false)};
    if (Take("null")) return Term{Type::kLiteral, Value::Null()};
    for (const FunctionType& function : kFunctions) {
      if (Take(absl::StrCat(function.name, "("))) return Arguments(function);
    }
    return Expected(
        "`@`, `$`, a value, or one of the functions length, count, value, match and search");
  }

  absl::StatusOr<Term> Arguments(const FunctionType& function) {
    const absl::Cleanup leave = [this] { --depth_; };
    RETURN_IF_ERROR(Deepen());
    SkipSpace();
    Term term{function.type};
    size_t begin = at_;
    while (term.operands.size() < function.arguments) {
      if (!term.operands.empty() && !TakeSpaced(",")) return Expected("`,`");
      begin = at_;
      ASSIGN_OR_RETURN(Term argument, Operand());
      if (function.takes_query ? argument.type != Type::kQuery : !GivesValue(argument)) {
        return FaultAt(begin, absl::StrCat(Code(function.name), " needs ",
                                           function.takes_query ? "a query" : "a single value"));
      }
      term.operands.push_back(std::move(argument));
    }
    SkipSpace();
    if (!Take(")")) return Expected("`)`");
    if (function.arguments == 2 && term.operands[1].literal.is_text()) {
      auto regex = CompileLiteralPattern(term.operands[1].literal.text());
      if (!regex.ok()) return FaultAt(begin, std::string(regex.status().message()));
      term.regex = *std::move(regex);
    }
    return term;
  }

  absl::string_view text_;
  const Limits& limits_;
  Arena& arena_;
  size_t at_ = 0;
  size_t depth_ = 0;
};

}  // namespace

std::pair<int64_t, int64_t> Selector::Bounds(int64_t size) const {
  const int64_t low = step > 0 ? 0 : -1;
  const int64_t high = size + low;
  const auto bound = [&](std::optional<int64_t> index, int64_t otherwise) {
    return index ? std::clamp(*index < 0 ? *index + size : *index, low, high) : otherwise;
  };
  return {bound(start, step > 0 ? low : high), bound(end, step > 0 ? high : low)};
}

bool Selector::Covers(int64_t index, int64_t size) const {
  if (type == Type::kIndex) return start == index || start == index - size;
  const auto [first, stop] = Bounds(size);
  const bool is_within = step > 0 ? first <= index && index < stop : stop < index && index <= first;
  return step != 0 && is_within && (index - first) % step == 0;
}

bool Query::is_singular() const {
  return std::ranges::all_of(segments, [](const Segment& segment) {
    const Selector::Type type = segment.selectors[0].type;
    return !segment.descends && segment.selectors.size() == 1 &&
           (type == Selector::Type::kName || type == Selector::Type::kIndex);
  });
}

absl::StatusOr<Query> Parse(absl::string_view text, const Limits& limits, Arena& arena) {
  return Parser(text, limits, arena).Whole();
}

}  // namespace sluice::jsonpath
