// Pieces of error messages.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

namespace sluice {

// `text`, cut between characters and ended with "…" if it is longer than `max_bytes`.
std::string Shorten(absl::string_view text, size_t max_bytes);

// `text` as one line of valid UTF-8 that can't steer a terminal: control characters and stray bytes
// become escapes. All users' text in a message goes through here.
std::string Printable(absl::string_view text);

// A name or a piece of code: short, printable and in backticks.
std::string Code(absl::string_view text);

// "`a`, `b` and `c`", with a count in place of a long tail.
std::string CodeList(const std::vector<std::string>& names, absl::string_view conjunction = "and");

// "1 record", "2 records".
std::string Counted(uint64_t count, absl::string_view noun);

// The one of `names` that `wrong` is likeliest to be a slip for, or null if none is near.
const std::string* Nearest(absl::string_view wrong, const std::vector<std::string>& names);

// "; did you mean `x`?" for the nearest of `names`, or "" if none is near.
std::string DidYouMean(absl::string_view wrong, const std::vector<std::string>& names);

// As DidYouMean, but lists `names` if none is near.
std::string Alternatives(absl::string_view wrong, const std::vector<std::string>& names);

}  // namespace sluice
