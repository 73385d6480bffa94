#include "expr/regex/replacement.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "expr/function.h"
#include "expr/syntax/fault.h"
#include "record/json/json_text.h"

namespace sluice {
namespace {

using Type = Syntax::Type;

// The first group that a literal mentions, as it is written there, or "".
absl::string_view FirstGroupIn(const Syntax& literal) {
  for (absl::string_view rest = literal.pattern.text; !rest.empty();) {
    const absl::string_view before = rest;
    if (absl::StartsWith(rest, "$&")) return "$&";  // As JavaScript spells the match.
    if (TakePiece(rest).is_group) return before.substr(0, before.size() - rest.size());
  }
  return "";
}

// If the node `is_passed_on`, its value becomes part of the replacement as it is.
absl::Status CheckReferencesIn(const Syntax& node, bool is_passed_on) {
  if (const absl::string_view group = FirstGroupIn(node); !group.empty() && !is_passed_on) {
    return FaultAt(
        node.begin,
        absl::StrCat(Code(group),
                     " is only those characters here; "
                     "to work on what was matched, make the replacement a function, as in "
                     "`(found, groups) => upper(groups[1])`"));
  }
  // A pattern, and its replacement, are another matter.
  const Signature* signature = node.type == Type::kCall ? FindFunction(node.text) : nullptr;
  const bool has_patterns = signature != nullptr && signature->function->takes_patterns;
  for (size_t i = 0; i < node.parts.size() && (i == 0 || !has_patterns); ++i) {
    const bool passes_on = (node.type == Type::kConditional && i > 0) ||
                           (node.type == Type::kBinary && node.text == "+") ||
                           (node.type == Type::kBinary && node.text == "??" && i > 0);
    RETURN_IF_ERROR(CheckReferencesIn(node.parts[i], is_passed_on && passes_on));
  }
  return absl::OkStatus();
}

bool Mentions(const Syntax& node, const std::string& name) {
  return (node.type == Type::kName && node.text == name) ||
         std::ranges::any_of(node.parts, [&](const Syntax& part) { return Mentions(part, name); });
}

}  // namespace

ReplacementPiece TakePiece(absl::string_view& with) {
  const auto take = [&](size_t length, size_t begin, size_t size, bool is_group) {
    const ReplacementPiece piece{with.substr(begin, size), is_group};
    with.remove_prefix(length);
    return piece;
  };
  const auto is_digit = [&](size_t at) { return at < with.size() && IsDigit(with[at]); };
  if ((with[0] == '$' || with[0] == '\\') && is_digit(1)) return take(2, 1, 1, true);
  if (absl::StartsWith(with, "$$")) return take(2, 0, 1, false);
  if (absl::StartsWith(with, "${")) {
    size_t end = 2;
    while (end < with.size() && (absl::ascii_isalnum(with[end]) || with[end] == '_')) ++end;
    if (end > 2 && with.substr(end, 1) == "}") return take(end + 1, 2, end - 2, true);
  }
  if (with[0] == '\\') {
    // Only before a digit do two backslashes stand for one.
    const size_t run = std::min(with.find_first_not_of('\\'), with.size());
    return is_digit(run) ? take(run / 2 * 2, 0, run / 2, false) : take(run, 0, run, false);
  }
  size_t end = 1;
  while (end < with.size() && with[end] != '$' && with[end] != '\\') ++end;
  return take(end, 0, end, false);
}

absl::Status CheckGroupReferences(const Syntax& with) {
  if (with.type != Type::kLambda) return CheckReferencesIn(with, true);
  // A lambda that ignores the match, and has a group inside a function, was meant to work on that.
  const Syntax& body = with.parts[0];
  const bool reads_match = Mentions(body, with.text) || Mentions(body, with.second_name);
  return reads_match ? absl::OkStatus() : CheckReferencesIn(body, true);
}

}  // namespace sluice
