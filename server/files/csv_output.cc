#include "files/csv_output.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <utility>
#include <vector>

#include "absl/strings/str_join.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "codec/csv/rows.h"

namespace sluice {

CsvOutput::CsvOutput(CsvWriting options, const Resources& resources, Sink sink)
    : options_(std::move(options)),
      resources_(resources),
      sink_(std::move(sink)),
      columns_(Sheet(options_).columns()),
      gathered_(std::make_unique<RecordStore>(resources)) {}

void CsvOutput::SetColumns(std::vector<std::string> columns) {
  if (!options_.columns) columns_ = ColumnList(options_.columns.emplace(std::move(columns)));
}

absl::Status CsvOutput::Add(const PieceEncoder& encoder, Buffer& rows) {
  const auto& sheet = static_cast<const Sheet&>(encoder);
  if (!options_.columns)
    return Gather(sheet.columns().names(), sheet.has_short_rows(), rows.view());
  RETURN_IF_ERROR(SendHeader());
  return columns_.size() == 1 ? SendRearranged(rows.view(), std::array{size_t{0}}) : sink_(rows);
}

absl::Status CsvOutput::Gather(std::span<const std::string> names, bool has_short_rows,
                               absl::string_view rows) {
  scratch_.Clear();
  scratch_.Append(static_cast<char>(has_short_rows));
  scratch_.AppendVarint(names.size());
  for (const std::string& name : names) {
    if (columns_.Find(name) == ColumnList::kNone) header_bytes_ += name.size() + 1;
    scratch_.AppendVarint(columns_.Add(name));
  }
  if (header_bytes_ > resources_.limits.max_record)
    return TooLarge("the header of the results", resources_.limits);
  scratch_.AppendVarint(rows.size());
  RETURN_IF_ERROR(gathered_->Add(scratch_.view()));
  return gathered_->Add(rows);
}

uint64_t CsvOutput::altered() const {
  Sheet sheet(options_);
  Buffer header;
  sheet.AppendHeader(columns_.names(), header);
  return sheet.altered();
}

absl::Status CsvOutput::Finish() {
  RETURN_IF_ERROR(SendHeader());
  RETURN_IF_ERROR(ForEachGathered([this](const Piece& piece) { return SendGathered(piece); }));
  columns_ = Sheet(options_).columns();
  header_bytes_ = 0;
  has_sent_header_ = false;
  gathered_ = std::make_unique<RecordStore>(resources_);
  return absl::OkStatus();
}

absl::Status CsvOutput::Save(StateWriter& state) {
  state.WriteNumber(static_cast<uint8_t>(options_.separator));
  state.WriteFlag(has_sent_header_);
  if (has_sent_header_) state.WriteBytes(absl::StrJoin(columns_.names(), "\n"));
  RETURN_IF_ERROR(ForEachGathered([&](const Piece& piece) {
    state.BeginItem();
    state.WriteNumber(piece.columns.size());
    for (const size_t column : piece.columns) state.WriteBytes(columns_.names()[column]);
    state.WriteBytes(piece.rows);
    return state.status();
  }));
  state.EndList();
  return state.status();
}

absl::Status CsvOutput::Restore(StateReader& state, CsvOutput* output, bool new_file) {
  const Arena::Scope scope(state.arena());
  const auto separator = static_cast<char>(state.ReadNumber(UINT8_MAX));
  const bool is_alike = output != nullptr && output->options_.separator == separator;
  // Other columns need a header of their own.
  if (state.ReadFlag()) {
    const absl::string_view names = state.ReadBytes();
    if (is_alike && output->options_.columns && !new_file)
      output->has_sent_header_ = names == absl::StrJoin(output->columns_.names(), "\n");
  }
  while (state.NextItem()) {
    if (!is_alike || output->options_.columns) {
      return Failure(ProblemKind::kInput,
                     "the state holds rows of CSV that wait for their header, but their output is "
                     "now written in another way");
    }
    const Arena::Scope piece_scope(state.arena());
    ColumnList columns;
    for (uint64_t left = state.ReadNumber(state.evaluator().limits().max_record);
         left > 0 && state.ok(); --left) {
      const size_t before = columns.size();
      state.Require(columns.Add(state.ReadBytes()) == before, "a repeated column");
    }
    RETURN_IF_ERROR(output->Gather(columns.names(), /*has_short_rows=*/true, state.ReadBytes()));
  }
  return state.status();
}

absl::Status CsvOutput::ForEachGathered(absl::FunctionRef<absl::Status(const Piece&)> visit) {
  RETURN_IF_ERROR(gathered_->Seal());
  Arena arena;
  for (size_t i = 0; i < gathered_->size(); i += 2) {
    const Arena::Scope scope(arena);
    ASSIGN_OR_RETURN(const std::span<const char* const> stored, gathered_->Read(i, i + 2, arena));
    const char* outline = stored[0];
    Piece piece{*outline++ != 0, std::vector<size_t>(ReadVarint(outline))};
    for (size_t& column : piece.columns) column = ReadVarint(outline);
    piece.rows = {stored[1], ReadVarint(outline)};
    RETURN_IF_ERROR(visit(piece));
  }
  return absl::OkStatus();
}

absl::Status CsvOutput::SendGathered(const Piece& piece) {
  std::vector<size_t> origins(columns_.size(), ColumnList::kNone);
  const size_t width = piece.columns.size();
  for (size_t i = 0; i < width; ++i) origins[piece.columns[i]] = i;
  if (piece.has_short_rows || width != origins.size() || width == 1 ||
      !std::ranges::is_sorted(origins))
    return SendRearranged(piece.rows, origins);
  Buffer copy;
  copy.Append(piece.rows);
  return sink_(copy);
}

absl::Status CsvOutput::SendHeader() {
  // Without results, nothing may be known of the columns.
  if (std::exchange(has_sent_header_, true) || (columns_.size() == 0 && gathered_->size() == 0))
    return absl::OkStatus();
  Buffer header;
  Sheet(options_).AppendHeader(columns_.names(), header);
  return sink_(header);
}

absl::Status CsvOutput::SendRearranged(absl::string_view rows, std::span<const size_t> origins) {
  RowSplitter splitter(rows, {options_.separator});
  Buffer out;
  for (CsvRow row; splitter.Next(row);) {
    if (out.size() + row.text().size() > 256 * kKiB && !out.empty()) {
      RETURN_IF_ERROR(resources_.cancellation.Check());
      RETURN_IF_ERROR(sink_(out));
      out.Clear();
    }
    AppendRearranged(row, origins, options_.separator, out);
  }
  return sink_(out);
}

}  // namespace sluice
