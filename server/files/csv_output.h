#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "base/buffer.h"
#include "codec/csv/options.h"
#include "codec/csv/sheet.h"
#include "files/assembler.h"
#include "state/state_reader.h"
#include "state/state_writer.h"
#include "store/record_store.h"

namespace sluice {

// Joins the pieces of one output into a CSV file. If its columns are known, they pass straight
// through. Otherwise each was written with the columns that its own records have, and waits until
// the last has completed the header. Those that turn out to fit that are not touched again.
class CsvOutput final : public Assembler {
 public:
  CsvOutput(CsvWriting options, const Resources& resources, Sink sink);

  void SetColumns(std::vector<std::string> columns) override;
  std::unique_ptr<PieceEncoder> NewEncoder() const override {
    return std::make_unique<Sheet>(options_);
  }
  absl::Status Add(const PieceEncoder& encoder, Buffer& rows) override;
  absl::Status Finish() override;
  absl::Status Save(StateWriter& state) override;
  uint64_t altered() const override;

  // `output` is null if it is no longer CSV. It must be new.
  // Rows that go to a `new_file` get a header, even if earlier ones did.
  static absl::Status Restore(StateReader& state, CsvOutput* output, bool new_file);

 private:
  // Some rows that were gathered.
  struct Piece {
    bool has_short_rows;
    // The numbers of its columns.
    std::vector<size_t> columns;
    absl::string_view rows;
  };

  absl::Status Gather(std::span<const std::string> names, bool has_short_rows,
                      absl::string_view rows);
  absl::Status ForEachGathered(absl::FunctionRef<absl::Status(const Piece&)> visit);
  absl::Status SendGathered(const Piece& piece);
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
  std::unique_ptr<RecordStore> gathered_;
  Buffer scratch_;
};

}  // namespace sluice
