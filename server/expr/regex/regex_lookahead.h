#pragma once

#include <re2/re2.h>

#include <cstddef>

#include "absl/strings/string_view.h"

namespace sluice {

// Measures how far a search reads past the end of its match, which RE2 doesn't tell. `a.*z|a` reads
// the whole line to match one `a`, so searching again after each match can take quadratic time.
// Thread-safe.
class RegexLookahead {
 public:
  // `pattern` must be right.
  explicit RegexLookahead(absl::string_view pattern);

  // The bytes past `end` that a search of `text` read, which started at `from` and whose match
  // ended at `end`. It is at least half of the truth, unless that is only a few.
  size_t Measure(absl::string_view text, size_t from, size_t end) const;

 private:
  // The pattern, with the end of the text allowed in place of each of its atoms. In a text that is
  // cut short, its match reaches the cut just if the pattern's own search would have read on.
  RE2 partial_;
};

}  // namespace sluice
