// Passes over text that look at 64 bytes at once, with the best instructions that the processor has.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"

namespace sluice {

// Bitmaps of a JSON text, with a bit for each byte. Each has room for WordsFor() its size, and has
// ones from the text's end on, so a search always stops.
struct JsonMarks {
  static size_t WordsFor(size_t bytes) { return bytes / 64 + 2; }

  // Quotes, backslashes and control characters.
  uint64_t* specials;
  // Quotes that no backslash escapes, and control characters.
  uint64_t* string_ends;
  uint64_t* non_digits;
};

struct JsonSurvey {
  bool is_ascii;
  // Every backslash starts an escape that JSON has.
  bool has_good_escapes;
};

JsonSurvey MarkJson(absl::string_view text, const JsonMarks& marks);

// For a text that starts between the elements of a JSON array: the offsets just after some of the
// brackets that end elements, `spacing` or more apart, and of the last such. It follows only
// brackets and strings, and stops where the array ends.
std::vector<size_t> FindElementEnds(absl::string_view text, size_t spacing);

struct LineSurvey {
  size_t line_feeds;
  // Carriage returns with no line feed after them.
  size_t lone_returns;
};

LineSurvey CountLineEnds(absl::string_view text);

}  // namespace sluice
