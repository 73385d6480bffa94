#include "pipeline/source.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "base/place.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "record/json/json_text.h"
#include "record/unicode.h"

namespace sluice {
namespace {

// The offset in `text` of the byte at `wanted` in a `scalar` that is written from `at` on. YAML has
// removed quotes, escapes and indentation, so the two are walked side by side.
size_t Align(absl::string_view text, size_t at, absl::string_view scalar, size_t wanted) {
  const char style = at < text.size() ? text[at] : '\0';
  if (style == '"' || style == '\'') ++at;
  if (style == '|' || style == '>') at = std::min(text.find('\n', at), text.size());
  for (size_t i = 0; i < scalar.size() && at < text.size();) {
    std::string unescaped;
    const size_t escape =
        style == '"' && text[at] == '\\' ? ReadEscape(text.substr(at), unescaped) : 0;
    if (escape == 0 && absl::ascii_isspace(scalar[i])) {
      ++i;
    } else if (escape == 0 && text[at] != scalar[i]) {
      ++at;
    } else if (i >= wanted) {
      break;
    } else {
      at += escape > 0 ? escape : (style == '\'' && text[at] == '\'' ? 2 : 1);
      i += std::max<size_t>(unescaped.size(), 1);
    }
  }
  return std::min(at, text.size());
}

}  // namespace

Source::Source(absl::string_view name, absl::string_view text)
    : name_(Printable(Shorten(name, 200))),
      text_(absl::StrReplaceAll(absl::StripPrefix(text, kByteOrderMark),
                                {{"\r\n", "\n"}, {"\r", "\n"}})) {}

std::optional<size_t> Source::Find(const void* address, size_t offset) const {
  const auto found = origins_.find(address);
  if (found == origins_.end()) return std::nullopt;
  const Origin& origin = found->second;
  return origin.scalar == nullptr
             ? origin.offset
             : Align(text_, origin.offset, *origin.scalar, origin.skipped + offset);
}

void Source::HideOnly(const std::vector<Origin>& scalars) {
  hidden_ = {};
  starred_ = text_;
  for (const Origin& origin : scalars) {
    const size_t end = Align(text_, origin.offset, *origin.scalar, origin.scalar->size());
    for (size_t at = Align(text_, origin.offset, *origin.scalar, 0); at < end; ++at) {
      if (starred_[at] != '\n') starred_[at] = '*';
    }
  }
}

Problem Source::ProblemAt(size_t offset, absl::string_view message, ProblemKind kind) const {
  constexpr size_t kContext = 70;
  const absl::string_view text = starred_.empty() ? text_ : starred_;
  offset = std::min(offset, text.size());
  Place place;
  place.Advance(absl::string_view(text_).substr(0, offset));

  absl::string_view before = text.substr(0, offset);
  before.remove_prefix(before.rfind('\n') + 1);
  const bool cut = before.size() > kContext;
  while (before.size() > kContext ||
         (cut && !before.empty() && IsUtf8Continuation(before.front()))) {
    before.remove_prefix(std::max(before.size(), kContext + 1) - kContext);
  }
  const auto show = [](absl::string_view part) {
    return Printable(absl::StrReplaceAll(part, {{"\t", " "}}));
  };
  const std::string left = absl::StrCat(cut ? "…" : "", show(before));
  const std::string right =
      show(Shorten(text.substr(offset, text.find('\n', offset) - offset), kContext));
  const bool is_hidden =
      hidden_.second > 0 && offset <= hidden_.second && text.find('\n', offset) >= hidden_.first;
  const std::string line =
      absl::StrCat("\n", left, right, "\n", std::string(DisplayWidth(left), ' '), "^");
  return {.kind = kind,
          .message = absl::StrCat(name_, ":", place.line(), ":", place.column(), ": ", message,
                                  is_hidden ? "" : line),
          .line = place.line(),
          .column = place.column()};
}

}  // namespace sluice
