#include "expr/regex/regex.h"

#include <algorithm>
#include <mutex>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "expr/call.h"
#include "expr/function.h"
#include "expr/regex/regex_lookahead.h"
#include "expr/regex/replacement.h"
#include "expr/syntax/fault.h"
#include "record/numbers/decimal.h"

namespace sluice {
namespace {

using Groups = absl::InlinedVector<re2::StringPiece, 10>;

class Pattern final : public Regex {
 public:
  using Regex::Regex;

  // Made at its first use, which only long texts need.
  const RegexLookahead& lookahead() const {
    std::call_once(once_,
                   [this] { lookahead_ = std::make_unique<RegexLookahead>(re().pattern()); });
    return *lookahead_;
  }

 private:
  mutable std::once_flag once_;
  mutable std::unique_ptr<const RegexLookahead> lookahead_;
};

absl::StatusOr<std::unique_ptr<const Prepared>> CompileRegex(absl::string_view pattern,
                                                             const Limits& /*limits*/) {
  auto regex = std::make_unique<Pattern>(pattern);
  // `\C` matches one byte, so it could cut a character in two.
  for (size_t at = pattern.find('\\'); at < pattern.size(); at = pattern.find('\\', at + 2)) {
    if (pattern.substr(at, 2) == "\\C") return FaultAt(at, "`\\C` is not supported; write `.`");
  }
  if (regex->re().ok()) return regex;
  const bool is_perl = regex->re().error_code() == RE2::ErrorBadPerlOp ||
                       regex->re().error_code() == RE2::ErrorBadEscape;
  return FaultAt(0, absl::StrCat("the regular expression is wrong: ",
                                 Printable(Shorten(regex->re().error(), 120)),
                                 is_perl ? "; RE2 has no look-around and no back-references" : ""));
}

bool Match(const RE2& re, absl::string_view text, size_t from, Groups& groups) {
  return re.Match(Regex::Piece(text), from, text.size(), RE2::UNANCHORED, groups.data(),
                  static_cast<int>(groups.size()));
}

Value Matches(Call& call) {
  Groups none;
  return Value::Bool(Match(call.prepared<Pattern>(1)->ForThisThread(), call.text(0), 0, none));
}

// Why `re` can't give that group, or "".
std::string FaultOfGroup(const RE2& re, int64_t group) {
  const int count = re.NumberOfCapturingGroups();
  if (group >= 0 && group <= count) return "";
  return absl::StrCat("asks for group ", group, ", but the pattern has ", count);
}

absl::Status CheckExtract(const FixedArguments& arguments) {
  const auto* pattern = static_cast<const Pattern*>(arguments[1].prepared.get());
  if (pattern == nullptr || !arguments[2].value.is_number()) return absl::OkStatus();
  const std::string fault = FaultOfGroup(pattern->re(), *ToInteger(arguments[2].value.text()));
  return fault.empty() ? absl::OkStatus() : FaultAt(0, fault);
}

Value Extract(Call& call) {
  const RE2& re = call.prepared<Pattern>(1)->ForThisThread();
  const int64_t group = call.integer(2, std::min(re.NumberOfCapturingGroups(), 1));
  if (const std::string fault = FaultOfGroup(re, group); !fault.empty()) return call.Fail(fault);
  Groups groups(group + 1);
  if (!Match(re, call.text(0), 0, groups) || groups.back().data() == nullptr) return Value::Null();
  return Value::Text({groups.back().data(), groups.back().size()}, call.arena());
}

// The number of the group that `name` stands for, or -1.
int FindGroup(const RE2& re, absl::string_view name) {
  if (int number = 0; absl::SimpleAtoi(name, &number)) {
    return number <= re.NumberOfCapturingGroups() ? number : -1;
  }
  const auto found = re.NamedCapturingGroups().find(std::string(name));
  return found == re.NamedCapturingGroups().end() ? -1 : found->second;
}

// The highest group that `with` uses. An error follows the call's code.
absl::StatusOr<int> LastGroup(const RE2& re, absl::string_view with) {
  int last = 0;
  while (!with.empty()) {
    const ReplacementPiece piece = TakePiece(with);
    const int group = piece.is_group ? FindGroup(re, piece.text) : 0;
    if (group < 0) {
      return FaultAt(
          0, absl::StrCat("names a group that the pattern lacks, ", Code(piece.text), ": it has ",
                          re.NumberOfCapturingGroups(), "; a dollar sign is written `$$`"));
    }
    last = std::max(last, group);
  }
  return last;
}

absl::Status CheckReplace(const FixedArguments& arguments) {
  const auto* pattern = static_cast<const Pattern*>(arguments[1].prepared.get());
  if (pattern == nullptr || !arguments[2].value.is_text()) return absl::OkStatus();
  return LastGroup(pattern->re(), arguments[2].value.text()).status();
}

// Bounds what the searches of one text read again, so that together they take linear time.
class RereadBudget {
 public:
  RereadBudget(const Pattern& pattern, absl::string_view text)
      : pattern_(pattern), text_(text), left_(kBase + kPerByte * text.size()) {}

  // Counts the search that started at `from`, and whose match ended at `end`. False if it is one
  // too many.
  bool Spend(size_t from, size_t end) {
    // Measuring takes as long as searching, so it waits until the worst case would matter.
    if (worst_case_ < kUnmeasured) {
      worst_case_ += text_.size() - end;
      return true;
    }
    const size_t bytes = pattern_.lookahead().Measure(text_, from, end);
    if (bytes > left_) return false;
    left_ -= bytes;
    return true;
  }

 private:
  static constexpr size_t kUnmeasured = 32 * kMiB;
  static constexpr size_t kBase = 32 * kMiB;
  static constexpr size_t kPerByte = 64;

  const Pattern& pattern_;
  absl::string_view text_;
  size_t left_;
  size_t worst_case_ = 0;
};

// These two append what replaces one match. False if the call has failed.

bool AppendFilledIn(const Call& call, const RE2& re, const Groups& groups, Buffer& result) {
  for (absl::string_view with = call.text(2); !with.empty();) {
    const ReplacementPiece piece = TakePiece(with);
    const re2::StringPiece part =
        piece.is_group ? groups[FindGroup(re, piece.text)] : Regex::Piece(piece.text);
    result.Append({part.data(), part.size()});
    if (!call.Fits(result.size())) return false;
  }
  return true;
}

bool AppendComputed(const Call& call, const Groups& groups, Buffer& result) {
  const Arena::Scope scope(call.arena());
  ValueList texts;
  for (const re2::StringPiece group : groups) {
    texts.push_back(group.data() == nullptr
                        ? Value::Null()
                        : Value::Text({group.data(), group.size()}, call.arena()));
  }
  const Value with = call.Run(2, texts[0], Value::Array(texts, call.arena()));
  if (with.failed()) return false;
  if (!with.is_text()) return !call.Wrong(2, "text", Spelled(with, call.arena())).failed();
  result.Append(with.text());
  return call.Fits(result.size());
}

Value RegexReplace(Call& call) {
  const Pattern& pattern = *call.prepared<Pattern>(1);
  const RE2& re = pattern.ForThisThread();
  const absl::string_view text = call.text(0);
  const bool has_lambda = !call.has(2);
  const absl::StatusOr<int> last_group =
      has_lambda ? re.NumberOfCapturingGroups() : LastGroup(re, call.text(2));
  if (!last_group.ok()) return call.Unparsable(2, "", last_group.status().message());
  Groups groups(*last_group + 1);
  RereadBudget budget(pattern, text);
  const Evaluator::Scratch result(call.evaluator());
  size_t copied = 0;
  for (size_t from = 0; from <= text.size() && Match(re, text, from, groups);) {
    const size_t begin = groups[0].data() - text.data();
    const size_t end = begin + groups[0].size();
    if (!budget.Spend(from, end)) {
      return call.evaluator().Abort(Failure(
          ProblemKind::kLimit,
          absl::StrCat("the pattern ", Code(re.pattern()),
                       " is too much work for `regex_replace` on ", Counted(text.size(), "byte"),
                       ": it reads far past each match; bound its repeats, as in `.{0,100}`")));
    }
    result->Append(text.substr(copied, begin - copied));
    const bool has_replaced = has_lambda ? AppendComputed(call, groups, *result)
                                         : AppendFilledIn(call, re, groups, *result);
    if (!has_replaced || !call.evaluator().Proceed()) return Value::Error();
    from = copied = end;
    if (!groups[0].empty()) continue;
    for (++from; from < text.size() && IsUtf8Continuation(text[from]);) ++from;
  }
  result->Append(text.substr(copied));
  return call.Text(result->view());
}

}  // namespace

FunctionFamily RegexFunctions() {
  return {
      "Regular expressions",
      {
          {.signature = "matches(s: text, pattern: text) -> boolean",
           .description = "Whether the [RE2 pattern](expressions.md#patterns) matches anywhere in "
                          "`s`. Start it with `(?i)` to ignore case.",
           .examples = {{R"(matches("AB-123", "^AB-\d+$"))", "true"}},
           .run = Matches,
           .preparers = {nullptr, CompileRegex},
           .takes_patterns = true},
          {.signature = "extract(s: text, pattern: text, group?: integer) -> text",
           .description =
               "The text of a capture group in the first match, or null. By default that is group "
               "1, or the whole match (group 0) if the pattern has no groups.",
           .examples = {{R"x(extract("order 42", "order ([0-9]+)"))x", R"("42")"}},
           .run = Extract,
           .preparers = {nullptr, CompileRegex},
           .check = CheckExtract,
           .takes_patterns = true},
          {.signature = "regex_replace(s: text, pattern: text, with: text|function) -> text",
           .description = "`s` with every match replaced. In `with`, `$1`, `\\1`, `${1}` and "
                          "`${name}` are groups, `$0` is the whole match, and `$$` is `$`. To "
                          "compute each replacement, write a [lambda](expressions.md#patterns).",
           .examples = {{R"x(regex_replace("Doe, Jo", "(.*), (.*)", "$2 $1"))x", R"("Jo Doe")"},
                        {R"x(regex_replace("a_b", "_(\w)", (found, groups) => upper(groups[1])))x",
                         R"("aB")"}},
           .run = RegexReplace,
           .preparers = {nullptr, CompileRegex},
           .check = CheckReplace,
           .takes_patterns = true},
      }};
}

}  // namespace sluice
