#include "engine/csv_output.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>
#include <vector>

#include "base/status_macros.h"
#include "codec/csv/rows.h"
#include "engine/result_writer.h"

namespace sluice {

CsvOutput::CsvOutput(CsvWriting options, const Resources& resources, Sink sink)
    : options_(std::move(options)),
      resources_(resources),
      sink_(std::move(sink)),
      columns_(Sheet(options_).columns()),
      gathered_(resources) {}

void CsvOutput::SetColumns(std::vector<std::string> columns) {
  if (!options_.columns) columns_ = ColumnList(options_.columns.emplace(std::move(columns)));
}

absl::Status CsvOutput::Add(const Sheet& sheet, Buffer& rows) {
  if (!options_.columns) return Gather(sheet, rows.view());
  RETURN_IF_ERROR(SendHeader());
  return columns_.size() == 1 ? SendRearranged(rows.view(), std::array{size_t{0}}) : sink_(rows);
}

absl::Status CsvOutput::Gather(const Sheet& sheet, absl::string_view rows) {
  scratch_.Clear();
  scratch_.Append(static_cast<char>(sheet.has_short_rows()));
  scratch_.AppendVarint(sheet.columns().size());
  for (const std::string& name : sheet.columns().names()) {
    if (columns_.Find(name) == ColumnList::kNone) header_bytes_ += name.size() + 1;
    scratch_.AppendVarint(columns_.Add(name));
  }
  if (header_bytes_ > resources_.limits.max_record)
    return TooLarge("the header of the results", resources_.limits);
  scratch_.AppendVarint(rows.size());
  RETURN_IF_ERROR(gathered_.Add(scratch_.view()));
  return gathered_.Add(rows);
}

uint64_t CsvOutput::FormulasInHeader() const {
  Sheet sheet(options_);
  Buffer header;
  sheet.AppendHeader(columns_.names(), header);
  return sheet.formulas();
}

absl::Status CsvOutput::Finish() {
  RETURN_IF_ERROR(SendHeader());
  RETURN_IF_ERROR(gathered_.Seal());
  Arena arena;
  for (size_t i = 0; i < gathered_.size(); i += 2) {
    const Arena::Scope scope(arena);
    ASSIGN_OR_RETURN(const std::span<const char* const> piece, gathered_.Read(i, i + 2, arena));
    RETURN_IF_ERROR(SendGathered(piece[0], piece[1]));
  }
  return absl::OkStatus();
}

absl::Status CsvOutput::SendGathered(const char* outline, const char* first_row) {
  const bool has_short_rows = *outline++ != 0;
  std::vector<size_t> origins(columns_.size(), ColumnList::kNone);
  const size_t width = ReadVarint(outline);
  for (size_t i = 0; i < width; ++i) origins[ReadVarint(outline)] = i;
  const absl::string_view rows(first_row, ReadVarint(outline));
  if (has_short_rows || width != origins.size() || width == 1 || !std::ranges::is_sorted(origins))
    return SendRearranged(rows, origins);
  Buffer copy;
  copy.Append(rows);
  return sink_(copy);
}

absl::Status CsvOutput::SendHeader() {
  // Without results, nothing may be known of the columns.
  if (std::exchange(has_sent_header_, true) || (columns_.size() == 0 && gathered_.size() == 0))
    return absl::OkStatus();
  Buffer header;
  Sheet(options_).AppendHeader(columns_.names(), header);
  return sink_(header);
}

absl::Status CsvOutput::SendRearranged(absl::string_view rows, std::span<const size_t> origins) {
  RowSplitter splitter(rows, {options_.separator});
  Buffer out;
  for (CsvRow row; splitter.Next(row);) {
    if (out.size() + row.text().size() > ResultWriter::kPieceBytes && !out.empty()) {
      RETURN_IF_ERROR(resources_.cancellation.Check());
      RETURN_IF_ERROR(sink_(out));
      out.Clear();
    }
    AppendRearranged(row, origins, options_.separator, out);
  }
  return sink_(out);
}

}  // namespace sluice
