#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "base/buffer.h"
#include "codec/csv/options.h"
#include "codec/csv/sheet.h"
#include "store/record_store.h"

namespace sluice {

// Joins the pieces of one output into a CSV file. If its columns are known, they pass straight
// through. Otherwise each was written with the columns that its own records have, and waits until
// the last has completed the header. Those that turn out to fit that are not touched again.
class CsvOutput {
 public:
  // Gets whole rows, and may move them away.
  using Sink = std::function<absl::Status(Buffer&)>;

  CsvOutput(CsvWriting options, const Resources& resources, Sink sink);

  const CsvWriting& options() const { return options_; }

  // Fixes the columns, unless that is done. No row may have been written yet.
  void SetColumns(std::vector<std::string> columns);

  // `sheet` wrote the `rows`.
  absl::Status Add(const Sheet& sheet, Buffer& rows);

  // The rest comes after the last Add().

  // How many names in the header get a `'` so as not to be formulas.
  uint64_t FormulasInHeader() const;
  absl::Status Finish();

 private:
  absl::Status Gather(const Sheet& sheet, absl::string_view rows);
  absl::Status SendGathered(const char* outline, const char* first_row);
  absl::Status SendHeader();
  // `origins` is as for AppendRearranged().
  absl::Status SendRearranged(absl::string_view rows, std::span<const size_t> origins);

  CsvWriting options_;
  const Resources resources_;
  const Sink sink_;
  ColumnList columns_;
  size_t header_bytes_ = 0;
  bool has_sent_header_ = false;
  // For each piece, its outline and then its rows. An outline says whether some rows are short, how
  // many columns there are and which, and the size of the rows.
  RecordStore gathered_;
  Buffer scratch_;
};

}  // namespace sluice
