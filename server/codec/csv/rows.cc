#include "codec/csv/rows.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/limits.h"

namespace sluice {
namespace {

constexpr uint32_t kBeforeText = UINT32_MAX;

// Makes room for `more` marks after the first `kept`, and returns the first.
uint32_t* RoomForMarks(Buffer& marks, size_t kept, size_t more) {
  marks.Truncate(kept * sizeof(uint32_t));
  marks.Reserve((more + CsvMarks::kSlack) * sizeof(uint32_t));
  return reinterpret_cast<uint32_t*>(marks.data());
}

}  // namespace

RowSplitter::RowSplitter(absl::string_view text, CsvScan scan) : text_(text), scan_(scan) {
  marks_.cell_ends = RoomForMarks(cell_ends_, 0, 1);
  marks_.cell_ends[marks_.cells++] = kBeforeText;
}

bool RowSplitter::MarkMore() {
  constexpr size_t kBlock = 8 * kKiB;
  // The unfinished row stays, with the bound before it.
  marks_.cells -= next_cell_ - 1;
  std::memmove(marks_.cell_ends, marks_.cell_ends + next_cell_ - 1,
               marks_.cells * sizeof(uint32_t));
  next_cell_ = 1;
  next_row_ = marks_.rows = 0;
  while (marks_.rows == 0 && at_ < text_.size()) {
    const size_t size = std::min(kBlock, text_.size() - at_);
    marks_.cell_ends = RoomForMarks(cell_ends_, marks_.cells, size + 1);
    marks_.row_ends = RoomForMarks(row_ends_, 0, size);
    MarkCsv(text_.substr(0, at_ + size), at_, scan_, marks_);
    at_ += size;
  }
  if (marks_.rows > 0) return true;
  if (at_ > text_.size() || marks_.cell_ends[0] + 1 == text_.size()) return false;
  // The last row has no line end.
  marks_.cell_ends[marks_.cells++] = at_++;
  marks_.row_ends[marks_.rows++] = marks_.cells << CsvScan::kTraitBits | scan_.traits;
  return true;
}

SplitRow::SplitRow(absl::string_view text, CsvScan scan, size_t most)
    : bounds_(most + 1 + CsvMarks::kSlack) {
  uint32_t no_row = 0;
  CsvMarks marks{.cell_ends = bounds_.data(), .cells = 1, .row_ends = &no_row};
  MarkCsv(text, 0, scan, marks);
  bounds_[0] = kBeforeText;
  bounds_[marks.cells] = text.size();
  row_ = {text.data(), bounds_.data(), marks.cells, scan.traits};
}

absl::string_view TakeCell(absl::string_view& row, const CsvScan& dialect) {
  const size_t size =
      IsQuoted(row, dialect) ? row.size() - AfterQuotes(row).size() : row.find(dialect.separator);
  return std::exchange(row, row.substr(size + 1)).substr(0, size);
}

absl::string_view Unquote(absl::string_view cell, Arena& arena) {
  cell.remove_prefix(1);
  const auto is_doubled = [&](size_t quote) {
    return quote + 1 < cell.size() && cell[quote + 1] == '"';
  };
  size_t quote = cell.find('"');
  if (!is_doubled(quote)) return cell.substr(0, quote);
  char* const begin = arena.Allocate(cell.size());
  char* out = begin;
  for (; is_doubled(quote); quote = cell.find('"')) {
    out = CopyBytes(cell.substr(0, quote + 1), out);
    cell.remove_prefix(quote + 2);
  }
  return {begin, static_cast<size_t>(CopyBytes(cell.substr(0, quote), out) - begin)};
}

absl::string_view AfterQuotes(absl::string_view cell) {
  while (!cell.empty() && cell.front() == '"') cell.remove_prefix(cell.find('"', 1) + 1);
  return cell;
}

}  // namespace sluice
