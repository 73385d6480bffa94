// Splitting CSV into rows and cells.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "absl/container/fixed_array.h"
#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "base/masks/csv_masks.h"
#include "record/arena.h"

namespace sluice {

// A row's cells as they stand in the text, with their quotes. It is a view.
class CsvRow {
 public:
  CsvRow() = default;
  // Each cell lies between two of the `size` + 1 `bounds`, which are offsets in `text`. The first
  // may be one before the start.
  CsvRow(const char* text, const uint32_t* bounds, size_t size, uint8_t traits)
      : text_(text), bounds_(bounds), size_(size), traits_(traits) {}

  size_t size() const { return size_; }
  absl::string_view operator[](size_t index) const { return Between(index, index + 1); }
  // Without its line end.
  absl::string_view text() const { return Between(0, size_); }
  bool has(CsvScan::Trait trait) const { return (traits_ & trait) != 0; }

 private:
  absl::string_view Between(size_t first, size_t last) const {
    const uint32_t begin = bounds_[first] + 1;
    return {text_ + begin, bounds_[last] - begin};
  }

  const char* text_ = nullptr;
  const uint32_t* bounds_ = nullptr;
  size_t size_ = 0;
  uint8_t traits_ = 0;
};

// Gives the rows of a text, which starts with one. Between a return and a line feed there is an
// empty one. It marks a block at a time, so that the marks stay in the nearest cache.
class RowSplitter {
 public:
  RowSplitter(absl::string_view text, CsvScan scan);

  // False at the end. The row lives until the next call.
  bool Next(CsvRow& row) {
    if (next_row_ == marks_.rows && !MarkMore()) return false;
    row = RowBetween(last_mark(), marked().front());
    Skip(1);
    return true;
  }

  // The rows that Next() will give before it marks more, each as CsvMarks has it, and the same for
  // the row before them. Skip() passes over so many.
  std::span<const uint32_t> marked() const {
    return {marks_.row_ends + next_row_, marks_.rows - next_row_};
  }
  uint32_t last_mark() const { return next_cell_ << CsvScan::kTraitBits; }
  CsvRow RowBetween(uint32_t before, uint32_t mark) const {
    const size_t first = before >> CsvScan::kTraitBits;
    return {text_.data(), marks_.cell_ends + first - 1, (mark >> CsvScan::kTraitBits) - first,
            static_cast<uint8_t>(mark)};
  }
  void Skip(size_t rows) {
    next_row_ += rows;
    if (rows > 0) next_cell_ = marks_.row_ends[next_row_ - 1] >> CsvScan::kTraitBits;
  }

  // Whether the text has ended in quotes, which are then those of the last row's last cell.
  bool is_in_quotes() const { return at_ > text_.size() && scan_.is_in_quotes; }

 private:
  bool MarkMore();

  const absl::string_view text_;
  CsvScan scan_;
  // How far it is marked. Past its end, once that has ended the last row.
  size_t at_ = 0;
  Buffer cell_ends_;
  Buffer row_ends_;
  CsvMarks marks_{};
  size_t next_cell_ = 1;
  size_t next_row_ = 0;
};

// The same for one row without its line end, which is known to have up to `most` cells.
class SplitRow {
 public:
  SplitRow(absl::string_view text, CsvScan scan, size_t most);

  const CsvRow& operator*() const { return row_; }

 private:
  absl::FixedArray<uint32_t, 256> bounds_;
  CsvRow row_;
};

inline absl::string_view WithoutPadding(absl::string_view cell, const CsvScan& dialect) {
  while (dialect.is_padded && !cell.empty() && cell.front() == ' ') cell.remove_prefix(1);
  return cell;
}

inline bool IsQuoted(absl::string_view cell, const CsvScan& dialect) {
  return !cell.empty() && cell.front() == '"' && dialect.has_quoting;
}

// Takes the first cell, and its separator, from a `row` that has more and has no oddities or
// padding. For a few cells that is quicker than marking them.
absl::string_view TakeCell(absl::string_view& row, const CsvScan& dialect);

// What stands between the quotes that `cell` starts with, without doubled ones. It lies in `cell`
// or in `arena`. The quotes must be closed.
absl::string_view Unquote(absl::string_view cell, Arena& arena);

// What follows them.
absl::string_view AfterQuotes(absl::string_view cell);

}  // namespace sluice
