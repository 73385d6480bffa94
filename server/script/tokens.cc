#include "script/tokens.h"

#include <re2/re2.h>

#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace sluice::script {
namespace {

using Kind = Token::Kind;

class Tokenizer {
 public:
  explicit Tokenizer(absl::string_view code) : rest_(code.data(), code.size()) {}

  std::optional<std::vector<Token>> Run() && {
    Open("(");
    while (SkipSpace(), !rest_.empty()) {
      if (!Next()) return std::nullopt;
    }
    if (open_.size() != 1) return std::nullopt;
    Close(")");
    return std::move(tokens_);
  }

 private:
  // What the pattern's one group matches is left in `text_`.
  bool Take(const RE2& pattern) {
    re2::StringPiece text;
    if (!RE2::Consume(&rest_, pattern, &text)) return false;
    text_ = {text.data(), text.size()};
    return true;
  }

  void SkipSpace() {
    static constexpr LazyRE2 kSpace = {R"(((?:\s|//[^\r\n\x{2028}\x{2029}]*|/\*(?s:.*?)\*/)*))"};
    static constexpr LazyRE2 kLineEnd = {R"([\r\n\x{2028}\x{2029}])"};
    starts_line_ =
        Take(*kSpace) && RE2::PartialMatch(re2::StringPiece(text_.data(), text_.size()), *kLineEnd);
  }

  bool Next() {
    // Octal numbers and HTML's comments.
    static constexpr LazyRE2 kArchaic = {R"((0\d|<!--|-->))"};
    static constexpr LazyRE2 kName = {R"(([A-Za-z_$][\w$]*))"};
    static constexpr LazyRE2 kNumber = {
        R"((0[xXoObB]\w+|(?:\d[\d_]*\.?[\d_]*|\.\d[\d_]*)(?:[eE][-+]?[\d_]+)?n?))"};
    static constexpr LazyRE2 kString = {R"((?s)("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'))"};
    static constexpr LazyRE2 kSign = {
        R"((\.\.\.|=>|[=!]==?|\+\+|--|(?:\*\*|<<|>>>?|&&|\|\||\?\?|[-+*/%&|^<>])=?|\?\.|[=!~?:;,.]))"};
    static constexpr LazyRE2 kBracket = {R"(([][(){}`]))"};
    if (Take(*kArchaic)) return false;
    if (Take(*kName)) return AddName();
    if (Take(*kNumber)) return Add(Kind::kNumber, text_, true);
    if (Take(*kString)) return Add(Kind::kString, text_.substr(1, text_.size() - 2), true);
    if (Take(*kBracket)) return AddBracket(text_);
    if (rest_[0] == '/') {
      if (starts_line_ || tokens_.back().Is("} ++ --")) return false;
      if (!tokens_.back().ends_operand) return AddRegularExpression();
    }
    return Take(*kSign) && Add(Kind::kSign, text_, false);
  }

  bool AddName() {
    const Token& last = tokens_.back();
    if (last.Is(". ?.")) return Add(Kind::kProperty, text_, true);
    const bool is_keyword =
        IsAmong(text_,
                "case const delete do else in instanceof let new return throw typeof var void") ||
        (text_ == "of" && IsHeadOf(open_.back(), "for") && (last.ends_operand || last.Is("}")));
    return Add(is_keyword ? Kind::kKeyword : Kind::kName, text_, !is_keyword);
  }

  bool AddRegularExpression() {
    static constexpr LazyRE2 kPattern = {R"((/(?:[^/\\\[]|\\.|\[(?:[^\]\\]|\\.)*\])+/\w*))"};
    return Take(*kPattern) && Add(Kind::kLiteral, text_, true);
  }

  bool AddBracket(absl::string_view bracket) {
    if (bracket == "`") return AddTemplateText();
    if (IsAmong(bracket, "( [ {")) return Open(bracket);
    if (open_.size() == 1) return false;
    const bool ends_insertion = !insertions_.empty() && insertions_.back() == open_.back();
    if (!ends_insertion) return Close(bracket);
    insertions_.pop_back();
    return Close(")") && AddTemplateText();
  }

  // Up to the template's end, or the next thing that it inserts.
  bool AddTemplateText() {
    static constexpr LazyRE2 kText = {R"((?s)(?:[^`\\]|\\.)*?(`|\$\{))"};
    if (!Take(*kText)) return false;
    Add(Kind::kLiteral, "", true);
    if (text_ == "`") return true;
    insertions_.push_back(tokens_.size());
    return Open("(");
  }

  bool IsHeadOf(size_t bracket, absl::string_view statements) const {
    return bracket > 0 && tokens_[bracket].Is("(") && tokens_[bracket - 1].Is(statements);
  }

  bool Open(absl::string_view bracket) {
    Add(Kind::kSign, bracket, false);
    open_.push_back(tokens_.size() - 1);
    return true;
  }

  bool Close(absl::string_view bracket) {
    const size_t partner = open_.back();
    open_.pop_back();
    tokens_[partner].partner = tokens_.size();
    Add(Kind::kSign, bracket, bracket != "}" && !IsHeadOf(partner, "if for while with"));
    tokens_.back().partner = partner;
    return true;
  }

  bool Add(Kind kind, absl::string_view text, bool ends_operand) {
    tokens_.push_back({kind, text, std::exchange(starts_line_, false), ends_operand,
                       open_.empty() ? 0 : open_.back()});
    return true;
  }

  re2::StringPiece rest_;
  absl::string_view text_;
  bool starts_line_ = false;
  std::vector<Token> tokens_;
  // The brackets that are open, and those of them that stand for a template's `${`.
  std::vector<size_t> open_;
  std::vector<size_t> insertions_;
};

}  // namespace

bool IsAmong(absl::string_view word, absl::string_view words) {
  if (!absl::StrContains(words, word)) return false;
  const std::vector<absl::string_view> all = absl::StrSplit(words, ' ');
  return std::ranges::find(all, word) != all.end();
}

bool Token::Is(absl::string_view words) const {
  return (kind == Kind::kSign || kind == Kind::kName || kind == Kind::kKeyword) &&
         IsAmong(text, words);
}

std::optional<std::vector<Token>> Tokenize(absl::string_view code) { return Tokenizer(code).Run(); }

}  // namespace sluice::script
