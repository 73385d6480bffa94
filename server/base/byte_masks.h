// Passes over text that look at 64 bytes at once, with the best instructions that the processor
// has.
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

// Copies the blocks of 64 bytes that aren't all ASCII, and each that follows a block whose last
// byte isn't. The copy is UTF-8 if and only if the text is. Returns its size, up to 64 more than
// the text's.
size_t CopyBeyondAscii(absl::string_view text, char* out);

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
// an escape for which that is zero, or near the end, and moves both past what it did. `out` has as
// much room as `escaped` is long.
void CopyUnescaping(absl::string_view& escaped, const char* plain, char*& out);

// The reverse, for the escapes that SurveyEscapes() calls usual. In `text` a quote takes
// `quote_width` bytes. It stops at any other byte that FindEscapable() finds, or at the end, and
// writes up to 64 bytes too many.
void CopyEscaping(absl::string_view& text, size_t quote_width, char*& out);

// As find(), but it takes linear time whatever the texts.
size_t FindText(absl::string_view text, absl::string_view part);

// Writes the offset of each `byte` in a `text` of up to 64 KiB, and returns how many there are.
size_t FindEach(absl::string_view text, char byte, uint16_t* offsets);

// Copies a `text` of up to 64 KiB with the case flipped of the 26 letters from `first`. It writes
// whole blocks of 64 bytes. `others` gets the offset of each character that isn't ASCII, except
// those from U+3000 to U+9FFF, which have no case. Returns how many it got.
size_t FlipAsciiCase(absl::string_view text, char first, char* out, uint16_t* others);

// A pass over CSV, which may take it in pieces. A quote opens a cell only at its start, and is an
// ordinary character elsewhere. A line feed or a return outside quotes ends a row.
struct CsvScan {
  // What a row may have.
  enum Trait : uint8_t {
    // Quotes, backslashes or control characters, in its cells.
    kSpecials = 1,
    // A comment, more in a cell after its closing quote, or a line end in quotes that are doubted.
    kOddities = 2,
  };
  static constexpr int kTraitBits = 2;

  char separator;
  // Spaces before a cell are no part of it, so a quote may follow them.
  bool is_padded = false;
  // If not, every quote is ordinary.
  bool has_quoting = true;
  bool doubts_quotes = false;
  // Quotes are ordinary in a row that starts with this, unless it is zero.
  char comment = '\0';

  // The rest tells how the last piece ended.
  bool is_in_quotes = false;
  bool is_before_cell = true;
  bool is_after_quotes = false;
  bool is_in_comment = false;
  bool is_before_row = true;
  // Those of the unfinished row.
  uint8_t traits = 0;
};

// The offsets just after the first and the last row that end in a text. Zeros if none does.
struct RowEnds {
  size_t first;
  size_t last;
};

RowEnds FindRowEnds(absl::string_view text, CsvScan& scan);

// Two lists that MarkCsv() adds to. Each needs room for kSlack more than it gets.
struct CsvMarks {
  static constexpr size_t kSlack = 16;

  // The offset of the separator or the line end after each cell.
  uint32_t* cell_ends;
  size_t cells;
  // For each row: the number of cells up to its end, shifted to make room for its traits.
  uint32_t* row_ends;
  size_t rows;
};

// Marks `text` from the offset `at` on.
void MarkCsv(absl::string_view text, size_t at, CsvScan& scan, CsvMarks& marks);

// In a row of CSV without quotes: the offset of the first cell that starts with a space or with one
// of `=@+-`, or npos.
size_t FindCellWithSign(absl::string_view row, char separator);

struct LineSurvey {
  size_t line_feeds;
  // Carriage returns with no line feed after them.
  size_t lone_returns;
};

LineSurvey CountLineEnds(absl::string_view text);

}  // namespace sluice
