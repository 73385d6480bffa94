#include "base/wording.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/utf8.h"

namespace sluice {
namespace {

constexpr size_t kMaxCodeBytes = 80;

// The edits that turn `a` into `b`, counting a swap of neighbours as one.
size_t EditDistance(absl::string_view a, absl::string_view b) {
  std::vector<std::vector<size_t>> cost(a.size() + 1, std::vector<size_t>(b.size() + 1));
  for (size_t i = 0; i <= a.size(); ++i) {
    for (size_t j = 0; j <= b.size(); ++j) {
      if (i == 0 || j == 0) {
        cost[i][j] = i + j;
        continue;
      }
      cost[i][j] = std::min({cost[i - 1][j] + 1, cost[i][j - 1] + 1,
                             cost[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        cost[i][j] = std::min(cost[i][j], cost[i - 2][j - 2] + 1);
      }
    }
  }
  return cost[a.size()][b.size()];
}

std::string Comparable(absl::string_view name) {
  return absl::AsciiStrToLower(name.substr(0, kMaxCodeBytes));
}

}  // namespace

std::string Shorten(absl::string_view text, size_t max_bytes) {
  if (text.size() <= max_bytes) return std::string(text);
  while (max_bytes > 0 && IsUtf8Continuation(text[max_bytes])) --max_bytes;
  return absl::StrCat(text.substr(0, max_bytes), "…");
}

std::string Printable(absl::string_view text) {
  std::string out;
  for (size_t at = 0; at < text.size();) {
    const size_t begin = at;
    const int32_t c = NextCodePoint(text, at);
    if (c == '\n') {
      out += "\\n";
    } else if (c < 0) {
      for (size_t i = begin; i < at; ++i) {
        absl::StrAppendFormat(&out, "\\x%02x", static_cast<uint8_t>(text[i]));
      }
    } else if (c < 0x20 || (c >= 0x7F && c < 0xA0) || (c >= 0x2028 && c <= 0x202E) ||
               (c >= 0x2066 && c <= 0x2069)) {
      absl::StrAppendFormat(&out, "\\u%04x", c);
    } else {
      out.append(text.data() + begin, at - begin);
    }
  }
  return out;
}

std::string Code(absl::string_view text) {
  return absl::StrCat("`", Printable(Shorten(text, kMaxCodeBytes)), "`");
}

std::string CodeList(const std::vector<std::string>& names, absl::string_view conjunction) {
  constexpr size_t kMaxListed = 24;
  std::string out;
  for (size_t i = 0; i < names.size(); ++i) {
    const bool last = i + 1 == names.size() || i == kMaxListed;
    if (i > 0) out += last ? absl::StrCat(" ", conjunction, " ") : ", ";
    if (i == kMaxListed) return absl::StrCat(out, names.size() - i, " more");
    out += Code(names[i]);
  }
  return out;
}

std::string Counted(uint64_t count, absl::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

const std::string* Nearest(absl::string_view wrong, const std::vector<std::string>& names) {
  const std::string typed = Comparable(wrong);
  const std::string* nearest = nullptr;
  const size_t tolerance = (typed.size() + 1) / 3;
  size_t least = tolerance + 2;
  for (const std::string& name : names) {
    const std::string candidate = Comparable(name);
    size_t distance = EditDistance(typed, candidate);
    if (distance > tolerance) {
      const bool overlaps =
          std::min(typed.size(), candidate.size()) >= 3 &&
          (absl::StrContains(typed, candidate) || absl::StartsWith(candidate, typed));
      if (!overlaps) continue;
      distance = tolerance + 1;
    }
    if (distance < least) {
      least = distance;
      nearest = &name;
    }
  }
  return nearest;
}

std::string DidYouMean(absl::string_view wrong, const std::vector<std::string>& names) {
  const std::string* nearest = Nearest(wrong, names);
  return nearest == nullptr ? "" : absl::StrCat("; did you mean ", Code(*nearest), "?");
}

std::string Alternatives(absl::string_view wrong, const std::vector<std::string>& names) {
  std::string nearest = DidYouMean(wrong, names);
  if (!nearest.empty() || names.empty()) return nearest;
  return absl::StrCat("; expected ", CodeList(names, "or"));
}

}  // namespace sluice
