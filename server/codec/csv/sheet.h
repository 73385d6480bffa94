// Writing records as CSV.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "codec/chunk.h"
#include "codec/codec.h"
#include "codec/csv/options.h"
#include "codec/csv/rows.h"
#include "record/value.h"

namespace sluice {

class RowFormat;

// Names in order, each with its number.
class ColumnList {
 public:
  static constexpr size_t kNone = SIZE_MAX;

  ColumnList() = default;
  explicit ColumnList(std::span<const std::string> names);

  size_t size() const { return names_.size(); }
  const std::vector<std::string>& names() const { return names_; }
  size_t Find(absl::string_view name) const;
  // Adds it last, unless it is there. Returns its number.
  size_t Add(absl::string_view name);

 private:
  std::vector<std::string> names_;
  absl::flat_hash_map<std::string, size_t> numbers_;
};

// Writes consecutive rows, without a header. Unless the options fix the columns, it adds one for
// each new field, so that rows written before that are too short.
class Sheet final : public PieceEncoder {
 public:
  // `options` must outlive it.
  explicit Sheet(const CsvWriting& options);

  absl::Status Append(Value record, const CodecTools& tools, Buffer& out) override;
  size_t AppendRows(const RecordColumns& records, Rows rows, Buffer& out) override;
  void AppendHeader(std::span<const std::string> names, Buffer& out);

  const ColumnList& columns() const { return columns_; }
  bool has_short_rows() const { return has_short_rows_; }
  // How many cells got a `'` so as not to be formulas.
  uint64_t altered() const override { return formulas_; }

 private:
  // Copies the row that the record came from, if that is what its first fields would give. Returns
  // how many cells that has, or 0.
  size_t CopySource(Value record, Buffer& out);
  // Whether the text of a value is its cell.
  bool StandsAsItIs(Value value) const;
  bool CanCopy(SourceBytes source);
  // Whether a row of the `quoted_` format has quotes just where this would write them.
  bool HasOwnQuotes(absl::string_view row) const;
  bool NeedsQuotes(absl::string_view text) const;
  // For a cell without quotes.
  bool MayBeRewritten(absl::string_view cell) const;
  bool HasColumnsOf(const Format* format);
  bool NeedsRewriting(absl::string_view row) const;

  absl::Status AppendInAnyOrder(std::span<const Field> fields, const CodecTools& tools,
                                Buffer& out);
  // Each of these ends with a separator.
  void AppendCell(Value value, const CodecTools& tools, Buffer& out);
  void AppendOtherCell(Value value, const CodecTools& tools, Buffer& out);
  void AppendText(absl::string_view text, Buffer& out, bool needs_quotes = false);

  const CsvWriting& options_;
  ColumnList columns_;
  bool has_rows_ = false;
  bool has_short_rows_ = false;
  uint64_t formulas_ = 0;
  // The row at hand has text that is not UTF-8.
  bool has_met_surrogate_ = false;
  // The last formats of which HasColumnsOf() was true and false, and the width of the former.
  const RowFormat* verbatim_ = nullptr;
  const RowFormat* quoted_ = nullptr;
  const Format* unfitting_ = nullptr;
  size_t fitting_width_ = 0;
};

// Appends `row`, which a Sheet wrote, with its cells in other columns. `origins` has the index of
// each column's cell, which is empty if the row has none there.
void AppendRearranged(const CsvRow& row, std::span<const size_t> origins, char separator,
                      Buffer& out);

}  // namespace sluice
