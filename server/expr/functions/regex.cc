#include "expr/regex.h"

#include <algorithm>
#include <string>

#include "absl/container/inlined_vector.h"
#include "absl/strings/str_cat.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "expr/call.h"
#include "expr/fault.h"
#include "expr/function.h"
#include "record/json_text.h"

namespace sluice {
namespace {

using Groups = absl::InlinedVector<re2::StringPiece, 10>;

absl::StatusOr<std::unique_ptr<const Prepared>> CompileRegex(absl::string_view pattern,
                                                             const Limits& /*limits*/) {
  auto regex = std::make_unique<Regex>(pattern);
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
  return Value::Bool(Match(call.prepared<Regex>()->re(), call.text(0), 0, none));
}

Value Extract(Call& call) {
  const RE2& re = call.prepared<Regex>()->re();
  const int count = re.NumberOfCapturingGroups();
  const int64_t group = call.integer(2, std::min(count, 1));
  if (group < 0 || group > count) {
    return call.Fail(absl::StrCat("asks for group ", group, ", but the pattern has ", count));
  }
  Groups groups(group + 1);
  if (!Match(re, call.text(0), 0, groups) || groups.back().data() == nullptr) return Value::Null();
  return Value::Text({groups.back().data(), groups.back().size()}, call.arena());
}

// Appends `with`, in which `$1` is a group and `$$` a dollar sign. False if there is no such group.
bool AppendReplacement(absl::string_view with, const Groups& groups, const Call& call,
                       std::string& out) {
  for (size_t at = 0; at < with.size() && call.Fits(out.size()); ++at) {
    const char next = with[at] == '$' && at + 1 < with.size() ? with[at + 1] : '\0';
    if (!IsDigit(next)) {
      out += with[at];
      at += next == '$' ? 1 : 0;
      continue;
    }
    const auto group = static_cast<size_t>(with[++at] - '0');
    if (group >= groups.size()) return false;
    out.append(groups[group].begin(), groups[group].end());
  }
  return true;
}

Value RegexReplace(Call& call) {
  const RE2& re = call.prepared<Regex>()->re();
  const absl::string_view text = call.text(0);
  Groups groups(std::min(re.NumberOfCapturingGroups(), 9) + 1);
  std::string result;
  size_t copied = 0;
  for (size_t from = 0; from <= text.size() && Match(re, text, from, groups);) {
    const size_t begin = groups[0].data() - text.data();
    result.append(text.data() + copied, begin - copied);
    if (!AppendReplacement(call.text(2), groups, call, result)) {
      return call.Fail(absl::StrCat("names a group that the pattern lacks: it has ",
                                    groups.size() - 1, "; a dollar sign is written `$$`"));
    }
    if (!call.Fits(result.size()) || !call.evaluator().Proceed()) return Value::Error();
    from = copied = begin + groups[0].size();
    if (!groups[0].empty()) continue;
    for (++from; from < text.size() && IsUtf8Continuation(text[from]);) ++from;
  }
  return call.Text(result.append(text.data() + copied, text.size() - copied));
}

}  // namespace

FunctionFamily RegexFunctions() {
  return {
      "Regular expressions",
      {
          {"matches(s: text, pattern: text)",
           "Whether the RE2 pattern matches anywhere in `s`. Start it with `(?i)` to ignore case.",
           {{R"(matches("AB-123", "^AB-\\d+$"))", "true"}},
           Matches,
           CompileRegex,
           1},
          {"extract(s: text, pattern: text, group?: integer)",
           "A group of the first match, or null. The default is the first group, or the whole "
           "match (group 0) if the pattern has none.",
           {{R"x(extract("order 42", "order ([0-9]+)"))x", R"("42")"}},
           Extract,
           CompileRegex,
           1},
          {"regex_replace(s: text, pattern: text, with: text)",
           "`s` with every match replaced. In `with`, `$0` to `$9` are groups and `$$` is `$`.",
           {{R"x(regex_replace("Doe, Jo", "(.*), (.*)", "$2 $1"))x", R"("Jo Doe")"}},
           RegexReplace,
           CompileRegex,
           1},
      }};
}

}  // namespace sluice
