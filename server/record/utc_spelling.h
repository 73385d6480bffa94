#pragma once

#include <string>

#include "absl/strings/string_view.h"

namespace sluice {

// As UtcSpelling(), for text that has the punctuation of a date-time.
absl::string_view UtcSpellingOfCandidate(absl::string_view text, std::string& storage);

// For an RFC 3339 date-time with `Z` or an offset: its spelling in UTC, without the `Z` and without
// trailing zeros in the fraction. These order as their instants do. Text that already is such a
// spelling gives itself, and any other gives "". The result views `text` or `storage`.
inline absl::string_view UtcSpelling(absl::string_view text, std::string& storage) {
  const bool is_candidate = text.size() >= 19 && text[4] == '-' && text[13] == ':';
  return is_candidate ? UtcSpellingOfCandidate(text, storage) : "";
}

}  // namespace sluice
