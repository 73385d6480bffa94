// What text needs from ICU.
#pragma once

#include <memory>
#include <string>

#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "base/utf8.h"
#include "record/arena.h"

namespace sluice {

// `text` in Normalization Form C: itself, or a view of `storage`.
absl::string_view ToNfc(absl::string_view text, std::string& storage);

// How the two compare in that form.
int CompareNormalized(absl::string_view a, absl::string_view b);

// Whether the two are one text, however their accents are composed.
[[gnu::always_inline]] inline bool AreEquivalent(absl::string_view a, absl::string_view b) {
  return SameBytes(a, b) || (!(IsAscii(a) && IsAscii(b)) && CompareNormalized(a, b) == 0);
}

// Independent of any locale. The result lies in `arena`.
absl::string_view ToLower(absl::string_view text, Arena& arena);
absl::string_view ToUpper(absl::string_view text, Arena& arena);

// `text` without the Unicode white space at its ends.
absl::string_view Trim(absl::string_view text);

bool HasLetterOrDigit(absl::string_view text);

// The columns that printable text takes on a terminal.
size_t DisplayWidth(absl::string_view text);

// ICU's name for a tag such as `de` or `sv-SE`, or "" if that names no known language.
std::string LocaleName(absl::string_view tag);

// A language's order of text. Thread-safe.
class Collation {
 public:
  // Null if `locale` (`de`, `sv-SE`) names no known language. `natural` orders digits as numbers.
  static std::unique_ptr<const Collation> For(const std::string& locale, bool natural);

  virtual ~Collation() = default;

  // Appends bytes that sort as `text` does. Only the last of them is zero.
  virtual void AppendKey(absl::string_view text, Buffer& key) const = 0;
};

}  // namespace sluice
