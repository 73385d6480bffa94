// Passes over CSV. See targets.h.
#pragma once

#include <cstddef>
#include <cstdint>

#include "absl/strings/string_view.h"

namespace sluice {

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

}  // namespace sluice
