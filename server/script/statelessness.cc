// To keep state, a script must change something that outlives a call of its function: a variable
// outside it, a built-in, `params`, or the function itself. It can't if all of this holds:
//
// - It is a function alone, so it has no closure and no name.
// - It assigns only to its own variables, and to the fields of its record or of its own literals.
// - It can't get hold of a built-in that changes its argument or runs text. So it names only
//   harmless globals, and reads no property whose name is computed or leads to a constructor.
// - It calls the methods that change an array only directly, and on none that may be in `params`.

#include "script/statelessness.h"

#include <algorithm>
#include <cstddef>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "script/tokens.h"

namespace sluice::script {
namespace {

using Kind = Token::Kind;

// The analysis takes quadratic time at worst.
constexpr size_t kMaxTokens = 4000;

constexpr absl::string_view kAssignments =
    "= += -= *= /= %= **= <<= >>= >>>= &= |= ^= &&= ||= ?\?=";
constexpr absl::string_view kDeclarers = "const let var";
constexpr absl::string_view kForbiddenWords =
    "arguments async await class eval globalThis import super this using with yield";
constexpr absl::string_view kForbiddenProperties =
    "constructor prototype __proto__ __defineGetter__ __defineSetter__ __lookupGetter__ "
    "__lookupSetter__";
constexpr absl::string_view kArrayChangers =
    "copyWithin fill pop push reverse shift sort splice unshift";
constexpr absl::string_view kHarmlessGlobals =
    "BigInt Boolean Date Infinity Intl JSON Map Math NaN Number Set String";
// Their own properties are not all harmless.
constexpr absl::string_view kCallableGlobals = "Array Error RangeError RegExp TypeError";
constexpr absl::string_view kHarmlessStatics =
    "entries from fromEntries groupBy hasOwn is isArray keys of values";

class Analysis {
 public:
  explicit Analysis(std::vector<Token> tokens) : tokens_(std::move(tokens)) {}

  bool Run() {
    if (!DeclareParameters()) return false;
    for (size_t i = 1; i < tokens_.size(); ++i) {
      if (At(i).Is(kDeclarers) && !IsKey(i) && !DeclareVariables(i)) return false;
      if (At(i).kind == Kind::kName && !IsKey(i) && MayBeBound(i)) ++bindings_[At(i).text];
      reads_params_ = reads_params_ || At(i).Is("params");
    }
    for (size_t i = 1; i < tokens_.size(); ++i) {
      if (!IsSafeProperty(i) || !IsSafeWord(i) || !IsSafeIndex(i) || !IsSafeWrite(i)) return false;
    }
    return true;
  }

 private:
  // What a variable starts as.
  enum class Content : uint8_t { kUnknown, kNumber, kOwnObject };

  // It is in scope at least from the token `begin` to `end`.
  struct Variable {
    size_t begin;
    size_t end;
    Content content;
  };

  // Past either end it is the closing parenthesis.
  const Token& At(size_t i) const { return tokens_[std::min(i, tokens_.size() - 1)]; }
  // The token after `i` and all that it encloses.
  size_t After(size_t i) const { return std::max(i, At(i).partner) + 1; }
  bool IsKey(size_t i) const { return At(i - 1).Is("{ ,") && At(i + 1).Is(":"); }

  // False unless the code is a function alone.
  bool DeclareParameters() {
    const size_t end = tokens_.size() - 1;
    const bool is_arrow = !At(1).Is("function");
    const size_t list = is_arrow ? 1 : 2;
    const size_t body = After(list);
    if (is_arrow ? !At(body).Is("=>") : !At(body).Is("{") || After(body) != end) return false;
    for (size_t i = body; i < end; i = After(i)) {
      if (At(i).Is(",")) return false;
    }
    if (At(list).kind == Kind::kName) {
      variables_.emplace(At(list).text, Variable{0, end, Content::kOwnObject});
      return is_arrow;
    }
    DeclareEach(list, 0, end, {Content::kOwnObject, Content::kNumber});
    return true;
  }

  // Declares the plain names in a list of parameters or a pattern.
  void DeclareEach(size_t bracket, size_t begin, size_t end, std::vector<Content> contents = {}) {
    size_t place = 0;
    for (size_t i = bracket + 1; i < At(bracket).partner; i = After(i)) {
      place += At(i).Is(",") ? 1 : 0;
      if (At(i).kind != Kind::kName || !At(i - 1).Is("( [ { ,") || !At(i + 1).Is(") ] } , ="))
        continue;
      const Content content = place < contents.size() ? contents[place] : Content::kUnknown;
      variables_.emplace(At(i).text, Variable{begin, end, content});
    }
  }

  // False if the `keyword` may be a mere name.
  bool DeclareVariables(size_t keyword) {
    const Token& first = At(keyword + 1);
    if (first.starts_line || (first.kind != Kind::kName && !first.Is("[ {"))) return false;
    const size_t begin = At(keyword).parent;
    const size_t end = EndOfScope(begin);
    for (size_t i = keyword + 1; i < At(begin).partner && !At(i).Is("; of in"); i = After(i)) {
      const bool is_declared = i == keyword + 1 || At(i - 1).Is(",");
      // The statement may have ended without a semicolon.
      if (!is_declared && At(i).starts_line) break;
      if (!is_declared) continue;
      if (At(i).kind == Kind::kName) {
        variables_.emplace(At(i).text, Variable{begin, end, ContentOf(i)});
      } else {
        DeclareEach(i, begin, end);
      }
    }
    return true;
  }

  size_t EndOfScope(size_t bracket) const {
    if (!At(bracket - 1).Is("for")) return At(bracket).partner;
    const size_t body = After(bracket);
    if (At(body).Is("{")) return At(body).partner;
    size_t end = body;
    while (end < tokens_.size() && !At(end).Is("; { }") && (end == body || !At(end).starts_line))
      end = After(end);
    return end - 1;
  }

  Content ContentOf(size_t name) const {
    const Token& next = At(After(name + 2));
    if (!At(name + 1).Is("=") || (next.kind != Kind::kName && !next.Is("; , const let return")))
      return Content::kUnknown;
    if (At(name + 2).kind == Kind::kNumber) return Content::kNumber;
    return At(name + 2).Is("[ {") ? Content::kOwnObject : Content::kUnknown;
  }

  // Whether the name may get a value here, other than by `++` or `--`.
  bool MayBeBound(size_t name) const {
    if (At(name + 1).Is(kAssignments) || At(name + 1).Is("=> ( of in")) return true;
    if (!At(name - 1).Is("( [ { , : ...") || !At(name + 1).Is(") ] } ,")) return false;
    // It may be in a pattern, or in a list of parameters, which a method called `if` has too.
    for (size_t bracket = At(name).parent; bracket != 0; bracket = At(bracket).parent) {
      if (IsIndex(bracket)) return false;
      const Token& next = At(After(bracket));
      if (At(bracket).Is("(")) return next.Is("=> {");
      if (next.Is("= of in")) return true;
    }
    return false;
  }

  // Null unless the token is surely one of the script's own variables.
  const Variable* Find(size_t i) const {
    if (At(i).kind != Kind::kName) return nullptr;
    for (auto [at, end] = variables_.equal_range(At(i).text); at != end; ++at) {
      if (at->second.begin <= i && i <= at->second.end) return &at->second;
    }
    return nullptr;
  }

  // Whether it is a variable whose name gets a value only where it is declared with `content`.
  bool AlwaysHolds(size_t i, Content content) const {
    const auto bindings = bindings_.find(At(i).text);
    if (Find(i) == nullptr || bindings == bindings_.end()) return false;
    const auto [begin, end] = variables_.equal_range(At(i).text);
    const auto starts_so = [&](const auto& entry) { return entry.second.content == content; };
    return std::count_if(begin, end, starts_so) == bindings->second;
  }

  bool IsIndex(size_t i) const {
    return At(i).Is("[") && (At(i - 1).ends_operand || At(i - 1).Is("?. }"));
  }

  bool IsSafeProperty(size_t i) const {
    const Token& token = At(i);
    if (token.kind == Kind::kString) {
      if (!IsKey(i) && !IsIndex(i - 1)) return true;
      if (absl::StrContains(token.text, '\\')) return false;
    }
    if (IsAmong(token.text, kForbiddenProperties)) return false;
    if (!IsAmong(token.text, kArrayChangers)) return true;
    return token.kind == Kind::kProperty && At(i + 1).Is("(") &&
           (!reads_params_ || AlwaysHolds(i - 2, Content::kOwnObject));
  }

  bool IsSafeWord(size_t i) const {
    const Token& token = At(i);
    if (token.kind != Kind::kName || IsKey(i)) return true;
    if (token.Is(kForbiddenWords)) return false;
    // Every other global that is not harmless has a capital.
    if (!absl::ascii_isupper(token.text[0]) || token.Is(kHarmlessGlobals) || Find(i) != nullptr)
      return true;
    if (At(i + 1).Is("(")) return token.Is(kCallableGlobals);
    return token.Is("Array Object") && At(i + 1).Is(".") &&
           IsAmong(At(i + 2).text, kHarmlessStatics) && At(i + 3).Is("(");
  }

  bool IsSafeIndex(size_t i) const {
    if (!At(i).Is("[")) return true;
    const Token& next = At(After(i));
    // A pattern reads a property by a computed key.
    if (!IsIndex(i)) return !(At(i - 1).Is("{ ,") && next.Is(":"));
    if (next.Is("=")) return true;
    return At(i).partner == i + 2 &&
           (At(i + 1).kind == Kind::kNumber || At(i + 1).kind == Kind::kString ||
            AlwaysHolds(i + 1, Content::kNumber));
  }

  bool IsSafeWrite(size_t i) const {
    const Token& token = At(i);
    if (token.Is("for") && At(i + 1).Is("(")) return IsSafeLoop(i + 1);
    const bool is_step = token.Is("++ --");
    if (token.Is(kAssignments) || (is_step && At(i - 1).ends_operand && !token.starts_line))
      return IsOwnTarget(i - 1);
    if (!is_step && (!token.Is("delete") || IsKey(i))) return true;
    size_t last = i + 1;
    if (At(last + 1).Is(".")) last += 2;
    return At(i + 1).kind == Kind::kName && !At(last + 1).Is(". ?. [ (") &&
           At(last + 1).kind != Kind::kLiteral && IsOwnTarget(last);
  }

  // `for (x of …)` assigns to `x`.
  bool IsSafeLoop(size_t head) const {
    if (At(head + 1).Is(kDeclarers)) return true;
    for (size_t i = head + 1; i < At(head).partner; i = After(i)) {
      if (At(i).Is(";")) return true;
    }
    return false;
  }

  // Of the target of an assignment that ends with the token `last`.
  bool IsOwnTarget(size_t last) const {
    if (At(last).kind == Kind::kProperty) return AlwaysHolds(last - 2, Content::kOwnObject);
    if (!At(last).Is("] }")) return Find(last) != nullptr;
    const size_t bracket = At(last).partner;
    return At(bracket - 1).Is(kDeclarers) || (IsIndex(bracket) && !At(bracket).starts_line &&
                                              AlwaysHolds(bracket - 1, Content::kOwnObject));
  }

  const std::vector<Token> tokens_;
  std::multimap<absl::string_view, Variable> variables_;
  // In how many places each name may get a value.
  std::map<absl::string_view, ptrdiff_t> bindings_;
  bool reads_params_ = false;
};

}  // namespace

bool LooksStateless(absl::string_view code) {
  constexpr size_t kMaxBytes = 16 * kMaxTokens;
  if (code.size() > kMaxBytes) return false;
  std::optional<std::vector<Token>> tokens =
      Tokenize(code.substr(0, code.find_last_not_of("; \t\n") + 1));
  return tokens && tokens->size() <= kMaxTokens && Analysis(*std::move(tokens)).Run();
}

}  // namespace sluice::script
