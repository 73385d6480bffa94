// Passes over JSON. See targets.h.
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

// Copies valid JSON without its whitespace, and returns the end. It may write kMinifySlack bytes
// past that. simdjson's own uses an instruction that is very slow on a Zen 4.
inline constexpr size_t kMinifySlack = 64;
char* MinifyJson(absl::string_view json, char* out);

// The offset of the first quote, backslash, control character or 0xED, which may start half a
// surrogate pair. The text's size if it has none.
size_t FindEscapable(absl::string_view text);

struct EscapeSurvey {
  // Quotes, backslashes, line feeds, returns and tabs.
  size_t usual;
  // Whether it has any of the other bytes that FindEscapable() finds.
  bool has_others;
};

EscapeSurvey SurveyEscapes(absl::string_view text);

// Copies from the inside of a JSON string, and puts `plain[c]` for a backslash and `c`. It stops at
// an escape for which that is zero, or at or near the end, and moves both past what it did. `out`
// has as much room as `escaped` is long.
void CopyUnescaping(absl::string_view& escaped, const char* plain, char*& out);

// The reverse, for the escapes that SurveyEscapes() calls usual. In `text` a quote takes
// `quote_width` bytes. It stops at any other byte that FindEscapable() finds, or at the end, and
// writes up to 64 bytes too many.
void CopyEscaping(absl::string_view& text, size_t quote_width, char*& out);

}  // namespace sluice
