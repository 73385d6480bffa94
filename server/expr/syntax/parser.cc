#include "expr/syntax/parser.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "base/limits.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "expr/function.h"
#include "expr/syntax/fault.h"
#include "expr/syntax/lexer.h"
#include "re2/re2.h"
#include "record/json/json_text.h"

namespace sluice {
namespace {

using Type = Syntax::Type;

// From the loosest binding.
enum Level : uint8_t { kCoalesce, kOr, kAnd, kNot, kEquality, kOrder, kSum, kProduct, kUnary };

struct InfixOperator {
  absl::string_view written;
  absl::string_view meaning;
  Level level;
};

constexpr auto kOperators = std::to_array<InfixOperator>({
    {"??", "??", kCoalesce},  {"||", "||", kOr},       {"or", "||", kOr},
    {"&&", "&&", kAnd},       {"and", "&&", kAnd},     {"==", "==", kEquality},
    {"===", "==", kEquality}, {"!=", "!=", kEquality}, {"!==", "!=", kEquality},
    {"<", "<", kOrder},       {"<=", "<=", kOrder},    {">", ">", kOrder},
    {">=", ">=", kOrder},     {"in", "in", kOrder},    {"+", "+", kSum},
    {"-", "-", kSum},         {"*", "*", kProduct},    {"/", "/", kProduct},
    {"%", "%", kProduct},
});

constexpr const char* kWantsLambda =
    R"(expected a function, such as `e => lower(e)`, or `e => "***"` for a fixed text)";

bool Is(const Token& token, absl::string_view text) {
  return (token.type == Token::Type::kSymbol || token.type == Token::Type::kName) &&
         token.text == text;
}

const InfixOperator* FindOperator(const Token& token) {
  const auto* found = std::find_if(kOperators.begin(), kOperators.end(),
                                   [&](const InfixOperator& op) { return Is(token, op.written); });
  return found == kOperators.end() ? nullptr : found;
}

class Parser {
 public:
  Parser(absl::string_view source, std::vector<Token> tokens, size_t max_depth)
      : source_(source), tokens_(std::move(tokens)), max_depth_(max_depth) {}

  absl::StatusOr<Syntax> Whole() {
    if (Peek().type == Token::Type::kEnd) return FaultAt(0, "the expression is empty");
    ASSIGN_OR_RETURN(Syntax whole, Conditional());
    if (Peek().type != Token::Type::kEnd) return Unexpected("an operator");
    return whole;
  }

  absl::StatusOr<Syntax> WholeLambda() {
    if (LambdaHead().empty()) return FaultAt(0, kWantsLambda);
    ASSIGN_OR_RETURN(Syntax whole, Argument());
    if (Peek().type != Token::Type::kEnd) return Unexpected("an operator");
    return whole;
  }

 private:
  const Token& Peek(size_t ahead = 0) const {
    return tokens_[std::min(at_ + ahead, tokens_.size() - 1)];
  }

  bool Take(absl::string_view text) {
    const bool found = Is(Peek(), text);
    at_ += found ? 1 : 0;
    return found;
  }

  absl::Status Expect(absl::string_view text) {
    return Take(text) ? absl::OkStatus() : Unexpected(Code(text));
  }

  absl::string_view TextOf(size_t begin, size_t end) const {
    return source_.substr(begin, end - begin);
  }

  absl::Status Unexpected(absl::string_view wanted) const {
    const Token& token = Peek();
    if (token.type == Token::Type::kEnd) {
      return FaultAt(token.begin, absl::StrCat("expected ", wanted, " at the end"));
    }
    return FaultAt(token.begin, absl::StrCat("expected ", wanted, ", found ",
                                             Code(TextOf(token.begin, token.end)), Advice()));
  }

  // For a token that follows a complete expression.
  std::string Advice() const {
    const Token& token = Peek();
    if (Is(token, ",")) return "; a list is written `[a, b]`";
    if (Is(token, "*") && at_ > 1 && Is(tokens_[at_ - 2], "count")) return "; write `count()`";
    if (Is(token, "/"))
      return "; a regular expression is written as text, as in `matches(s, \"^a\")`";
    if (Is(token, "...")) return "; `...` stands only inside `[ ]` and `{ }`";
    if (Is(token, "=>")) return "; name fields directly, as in `total > 100`";
    if (at_ == 0 || (token.type != Token::Type::kName && token.type != Token::Type::kNumber)) {
      return "";
    }
    const std::string word = absl::AsciiStrToLower(token.text);
    if (word == "and" || word == "or" || word == "in") {
      return word == token.text ? "" : absl::StrCat("; write ", Code(word));
    }
    if (word == "not") return "; write `not (x in list)`";
    if (word == "is") return "; write `== null` or `!= null`";
    if (word == "desc" || word == "asc")
      return "; only a sort's key has a direction, which in a message is `descending`";
    if (word == "as" && tokens_[at_ + 1].type == Token::Type::kName)
      return "; a result's name comes first, as in `city: address.city`";
    if (word == "like") return "; use `contains(s, part)` or `matches(s, pattern)`";
    if (tokens_[at_ - 1].type != Token::Type::kName) return "";
    size_t last = at_;
    while (tokens_[last + 1].type == Token::Type::kName && !FindOperator(tokens_[last + 1])) ++last;
    const std::string words = QuoteJson(TextOf(tokens_[at_ - 1].begin, tokens_[last].end));
    return absl::StrCat("; a field with spaces is written ", Code(absl::StrCat("$[", words, "]")),
                        ", and text ", Code(words));
  }

  absl::Status TooDeepAt(size_t offset) const {
    return FaultAt(offset, absl::StrCat("the expression nests deeper than --max-expression-depth (",
                                        max_depth_, " levels)"));
  }

  // Adds a part, which the last token taken ends or follows.
  absl::Status Add(Syntax& node, absl::StatusOr<Syntax> part) const {
    if (!part.ok()) return part.status();
    node.depth = std::max(node.depth, part->depth + 1);
    node.end = tokens_[at_ - 1].end;
    node.parts.push_back(*std::move(part));
    return node.depth > max_depth_ ? TooDeepAt(node.begin) : absl::OkStatus();
  }

  // Makes `node` the first part of a new node in its place.
  absl::Status Wrap(Syntax& node, Type type, absl::string_view text = "") const {
    Syntax first = std::exchange(node, {type, node.begin, node.end, std::string(text)});
    return Add(node, std::move(first));
  }

  // Takes the next token as a node.
  Syntax Leaf(Type type) {
    const Token& token = tokens_[at_++];
    return {.type = type,
            .begin = token.begin,
            .end = token.end,
            .text = token.text,
            .pattern = token.pattern};
  }

  absl::StatusOr<Syntax> Conditional() {
    const absl::Cleanup leave = [this] { --nesting_; };
    if (++nesting_ > max_depth_) return TooDeepAt(Peek().begin);
    ASSIGN_OR_RETURN(Syntax node, Binary(kCoalesce));
    if (!Take("?")) return node;
    RETURN_IF_ERROR(Wrap(node, Type::kConditional));
    RETURN_IF_ERROR(Add(node, Conditional()));
    RETURN_IF_ERROR(Expect(":"));
    RETURN_IF_ERROR(Add(node, Conditional()));
    return node;
  }

  // An expression whose operators bind at least as tightly as `level`.
  absl::StatusOr<Syntax> Binary(int level) {
    ASSIGN_OR_RETURN(Syntax node, Unary());
    for (const InfixOperator* previous = nullptr;;) {
      const InfixOperator* op = FindOperator(Peek());
      if (op == nullptr || op->level < level) return node;
      const bool repeats = previous != nullptr && previous->level == op->level;
      if (repeats && op->level == kOrder) {
        return FaultAt(Peek().begin, "comparisons don't chain; write `a < b && b < c`");
      }
      if (!repeats || op->level > kAnd) RETURN_IF_ERROR(Wrap(node, Type::kBinary, op->meaning));
      ++at_;
      RETURN_IF_ERROR(Add(node, Binary(op->level + 1)));
      previous = op;
    }
  }

  absl::StatusOr<Syntax> Unary() {
    const bool is_word = Is(Peek(), "not");
    if (!is_word && !Is(Peek(), "!") && !Is(Peek(), "-")) return Postfix();
    const absl::Cleanup leave = [this] { --nesting_; };
    if (++nesting_ > max_depth_) return TooDeepAt(Peek().begin);
    Syntax node = Leaf(Type::kUnary);
    if (is_word) node.text = std::string(1, '!');
    RETURN_IF_ERROR(Add(node, Binary(is_word ? kNot : kUnary)));
    if (node.text == "-" && node.parts[0].type == Type::kNumber && node.parts[0].text[0] != '-') {
      return Syntax{Type::kNumber, node.begin, node.end, absl::StrCat("-", node.parts[0].text)};
    }
    return node;
  }

  absl::StatusOr<Syntax> Postfix() {
    ASSIGN_OR_RETURN(Syntax node, Primary());
    while (true) {
      const absl::string_view subject = TextOf(node.begin, node.end);
      if (Is(Peek(), ".") ? Is(Peek(1), "*") || Is(Peek(1), ".")
                          : Is(Peek(), "[") && (Is(Peek(1), "*") || Is(Peek(1), "]")))
        return RefuseJsonPath(node);
      if (Take("[")) {
        RETURN_IF_ERROR(Wrap(node, Type::kIndex));
        if (!Is(Peek(), ":")) RETURN_IF_ERROR(Add(node, Conditional()));
        if (Is(Peek(), ":")) {
          return FaultAt(Peek().begin,
                         absl::StrCat("a part of an array is written ",
                                      Code(absl::StrCat("slice(", subject, ", start, end)"))));
        }
        RETURN_IF_ERROR(Close(node, "]"));
      } else if (!Take(".")) {
        return node;
      } else if (Peek().type == Token::Type::kNumber) {
        return FaultAt(Peek().begin,
                       absl::StrCat("an element is written ",
                                    Code(absl::StrCat(subject, "[", Peek().text, "]"))));
      } else if (Peek().type == Token::Type::kEnd) {
        return FaultAt(Peek().begin, R"(expected a field's name at the end; )"
                                     R"(a field with a dot in its name is written `$["No."]`)");
      } else if (Peek().type != Token::Type::kName) {
        return Unexpected("a field's name");
      } else if (Is(Peek(1), "(")) {
        return FaultAt(Peek().begin, AdviseOnMethod(subject, Peek().text, !Is(Peek(2), ")")));
      } else {
        RETURN_IF_ERROR(Wrap(node, Type::kIndex));
        RETURN_IF_ERROR(Add(node, Leaf(Type::kText)));
      }
    }
  }

  // For a `[*]`, jq's `[]`, `.*` or `..` that follows `subject`.
  absl::Status RefuseJsonPath(const Syntax& subject) const {
    size_t last = 0;
    for (int depth = 0; Peek(last).type != Token::Type::kEnd; ++last) {
      const Token& token = Peek(last);
      const bool goes_on = Is(token, ".") || Is(token, "[") || Is(Peek(last - 1), ".");
      if (depth == 0 && last > 0 && !goes_on) break;
      depth += static_cast<int>(Is(token, "[")) - static_cast<int>(Is(token, "]"));
    }
    const absl::string_view start = TextOf(subject.begin, subject.end);
    const std::string rest =
        absl::StrReplaceAll(TextOf(Peek().begin, Peek(last - 1).end), {{"[]", "[*]"}});
    if (rest == "[*]")
      return FaultAt(Peek().begin, absl::StrCat("for the array, write ", Code(start), " alone"));
    const bool is_simple = absl::StartsWith(rest, "[*]") && !absl::StrContains(rest.substr(3), '*');
    return FaultAt(
        Peek().begin,
        absl::StrCat(
            "this is JSONPath, but a path here leads to one value; for many, write ",
            Code(is_simple ? absl::StrCat("map(", start, ", x => x", rest.substr(3), ")")
                           : "map(items, x => …)"),
            " or ",
            Code(absl::StrCat("query(", start, ", ", QuoteJson(absl::StrCat("$", rest)), ")")),
            ", and to change them, use the step `each` or `rewrite`"));
  }

  absl::Status Close(Syntax& node, absl::string_view bracket) {
    node.end = Peek().end;
    return Expect(bracket);
  }

  absl::StatusOr<Syntax> Primary() {
    const Token& token = Peek();
    if (token.type == Token::Type::kNumber) return Leaf(Type::kNumber);
    if (token.type == Token::Type::kText) return Leaf(Type::kText);
    if (token.type == Token::Type::kParam) return Leaf(Type::kParam);
    if (Is(token, "true") || Is(token, "false") || Is(token, "null")) return Leaf(Type::kKeyword);
    if (Is(token, "$")) return Leaf(Type::kRecord);
    if (Is(token, "[")) return List(Leaf(Type::kArray), "]");
    if (Is(token, "{")) return List(Leaf(Type::kObject), "}");
    if (Take("(")) {
      ASSIGN_OR_RETURN(Syntax inner, Conditional());
      inner.begin = token.begin;
      RETURN_IF_ERROR(Close(inner, ")"));
      return inner;
    }
    if (token.type != Token::Type::kName || FindOperator(token)) return Unexpected("a value");
    Syntax name = Leaf(Type::kName);
    if (!Take("(")) return name;
    name.type = Type::kCall;
    return List(std::move(name), ")");
  }

  absl::StatusOr<Syntax> List(Syntax node, absl::string_view bracket) {
    while (!Is(Peek(), bracket)) {
      RETURN_IF_ERROR(node.type == Type::kObject
                          ? AddField(node)
                          : Add(node, node.type == Type::kCall ? Argument() : Element()));
      if (!Take(",")) break;
    }
    if (Peek().type == Token::Type::kEnd) {
      return FaultAt(Peek().begin, absl::StrCat("expected ", Code(bracket),
                                                " at the end; inside "
                                                "YAML's { } or [ ], an expression with a comma "
                                                "needs quotes"));
    }
    RETURN_IF_ERROR(Close(node, bracket));
    return node;
  }

  absl::Status AddField(Syntax& object) {
    const Token& token = Peek();
    if (Is(token, "...")) {
      RETURN_IF_ERROR(Add(object, Leaf(Type::kSpread)));
      return Add(object, Conditional());
    }
    if (Take("[")) {
      RETURN_IF_ERROR(Add(object, Conditional()));
      RETURN_IF_ERROR(Expect("]"));
    } else if (token.type == Token::Type::kName || token.type == Token::Type::kText) {
      RETURN_IF_ERROR(Add(object, Leaf(Type::kText)));
    } else {
      return Unexpected("a field's name");
    }
    const bool is_alone = Is(Peek(), ",") || Is(Peek(), "}");
    if (token.type == Token::Type::kName && is_alone)
      return Add(object, Syntax{Type::kName, token.begin, token.end, token.text});
    RETURN_IF_ERROR(Expect(":"));
    return Add(object, Conditional());
  }

  absl::StatusOr<Syntax> Element() {
    if (!Is(Peek(), "...")) return Conditional();
    Syntax spread = Leaf(Type::kSpread);
    RETURN_IF_ERROR(Add(spread, Conditional()));
    return spread;
  }

  // The names of the lambda that starts here. Empty if none does.
  std::vector<const Token*> LambdaHead() const {
    if (Peek().type == Token::Type::kName && Is(Peek(1), "=>")) return {&Peek()};
    std::vector<const Token*> names;
    size_t ahead = 0;
    for (; Is(Peek(ahead), ahead == 0 ? "(" : ",") && Peek(ahead + 1).type == Token::Type::kName;
         ahead += 2)
      names.push_back(&Peek(ahead + 1));
    if (!Is(Peek(ahead), ")") || !Is(Peek(ahead + 1), "=>")) names.clear();
    return names;
  }

  absl::StatusOr<Syntax> Argument() {
    const std::vector<const Token*> names = LambdaHead();
    if (names.empty()) return Conditional();
    if (names.size() > 2)
      return FaultAt(names[2]->begin, "a function takes two values at most, as in `(x, i) => …`");
    Syntax lambda{Type::kLambda, Peek().begin, names[0]->end, names[0]->text};
    if (names.size() == 2) lambda.second_name = names[1]->text;
    if (lambda.second_name == lambda.text)
      return FaultAt(names[1]->begin, absl::StrCat(Code(lambda.text), " is repeated"));
    while (!Take("=>")) ++at_;
    RETURN_IF_ERROR(Add(lambda, Conditional()));
    return lambda;
  }

  absl::string_view source_;
  std::vector<Token> tokens_;
  size_t max_depth_;
  size_t at_ = 0;
  size_t nesting_ = 0;
};

}  // namespace

absl::StatusOr<Syntax> ParseExpression(absl::string_view source, size_t max_depth) {
  ASSIGN_OR_RETURN(std::vector<Token> tokens, Tokenize(source));
  return Parser(source, std::move(tokens), max_depth).Whole();
}

absl::StatusOr<Syntax> ParseLambda(absl::string_view source, size_t max_depth) {
  if (!absl::StrContains(source, "=>")) return FaultAt(0, kWantsLambda);
  ASSIGN_OR_RETURN(std::vector<Token> tokens, Tokenize(source));
  return Parser(source, std::move(tokens), max_depth).WholeLambda();
}

bool IsOnlyJsonPath(absl::string_view source) {
  static const LazyRE2 kSign = {R"(\*|\.\.|\[\]|\[.*[?:,])"};
  return RE2::PartialMatch(std::string(source), *kSign) &&
         !ParseExpression(source, Limits().max_expression_depth).ok();
}

}  // namespace sluice
