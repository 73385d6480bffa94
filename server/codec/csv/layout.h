#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/string_view.h"
#include "base/budget.h"
#include "base/masks/csv_masks.h"
#include "codec/csv/options.h"
#include "codec/csv/rows.h"
#include "record/arena.h"
#include "record/json/json_parser.h"
#include "record/value.h"

namespace sluice {

class CsvLayout;

// The Format of a record whose source is a row of CSV.
class RowFormat final : public Format {
 public:
  enum class Spelling : uint8_t {
    kVerbatim,  // Each cell is empty or exactly its field's text(), which needs no quotes and no
                // escapes.
    kQuoted,    // The same, but a text may be in quotes, and have any characters.
    kOther,
  };

  RowFormat(const CsvLayout& layout, Spelling spelling) : layout_(layout), spelling_(spelling) {}

  const CsvLayout& layout() const { return layout_; }
  Spelling spelling() const { return spelling_; }

  Value Expand(Value deferred, const FieldSet& reads, Arena& arena) const override;
  bool TryAppendJson(absl::string_view source, Buffer& out) const override;

 private:
  const CsvLayout& layout_;
  const Spelling spelling_;
};

// The columns of a file, which turn its rows into records. Immutable. It must outlive those, also
// when they are packed.
class CsvLayout {
 public:
  struct Column {
    // Missing if it has none.
    Value name;
    ColumnType type;
    // `,"name":`
    absl::string_view json_prefix;
  };

  // `names` must differ, unless they are empty. `reads` is as in InputType.
  CsvLayout(const std::vector<std::string>& names, CsvScan dialect, const CsvReading& options,
            const FieldSet& reads);
  CsvLayout(const CsvLayout&) = delete;
  CsvLayout& operator=(const CsvLayout&) = delete;

  // For the start of a row.
  const CsvScan& dialect() const { return dialect_; }
  std::span<const Column> columns() const { return columns_; }
  // Whether a row may have so many cells. It may lack those at its end that have no name.
  bool Fits(size_t cells) const {
    return cells <= columns_.size() && (all_.shown.empty() || cells > all_.shown.back());
  }

  // The record for a row that Fits(), and whose quotes are in order. It has failed() if
  // any ReadCell() does.
  Value Read(const CsvRow& row, JsonParser& parser, Arena& arena) const {
    return ReadColumns(row, wanted_, &parser, arena);
  }

  // For each of the names, its column, or kNoColumn. Nothing if it can give no shells.
  static constexpr uint32_t kNoColumn = UINT32_MAX;
  std::optional<std::vector<uint32_t>> ColumnsOf(const std::vector<std::string>& names) const;
  // Read(), as a shell whose `cells` are those of the `wanted` columns.
  Value ReadShell(const CsvRow& row, std::span<const uint32_t> wanted, Value* cells,
                  Arena& arena) const;
  // The same for some rows that have all their cells, a column at a time. Returns how many come
  // before the first that fails.
  size_t ReadShells(std::span<const CsvRow> rows, std::span<const uint32_t> wanted, Value* cells,
                    Value* shells, Arena& arena) const;
  static constexpr size_t kMostShellsAtOnce = 64;
  // The record for an empty line, in a file of one column.
  Value ReadEmptyLine(Arena& arena) const;

  // It has failed() if the cell is not of its column's type, or is filled in one without a name.
  Value ReadCell(const CsvRow& row, size_t index, JsonParser& parser, Arena& arena) const;
  // The cell as it would be in an undeclared column.
  Value ReadUntyped(const CsvRow& row, size_t index, Arena& arena) const;

 private:
  friend class RowFormat;

  // The columns that a record shows, and the others that can be wrong.
  struct Selection {
    std::vector<uint32_t> shown;
    std::vector<uint32_t> only_checked;
    bool is_partial = false;
  };

  bool IsNullWord(absl::string_view cell) const;
  void Select(const std::vector<std::string>& names, const std::vector<std::string>& only_fields);
  // In these two, `parser` may be null if no column is JSON.
  Value ReadTyped(const CsvRow& row, size_t index, JsonParser* parser, Arena& arena) const;
  Value ReadColumns(const CsvRow& row, const Selection& selection, JsonParser* parser,
                    Arena& arena) const;
  // `is_plain` if each cell that was checked is spelled as its value is.
  SourceBytes SourceOf(const CsvRow& row, bool is_plain) const {
    if (!is_plain || !may_be_verbatim_ || row.has(CsvScan::kOddities)) return {row.text(), &other_};
    return {row.text(), row.has(CsvScan::kSpecials) ? &quoted_ : &verbatim_};
  }
  Value ShellOf(SourceBytes source, Arena& arena) const {
    return Value::Deferred({Kind::kObject, source, source.bytes.size() + json_overhead_, 1}, arena);
  }
  void AppendQuotedJson(absl::string_view text, Buffer& out) const;
  // The row must be short enough for FindEach().
  void AppendVerbatimJson(absl::string_view row, Buffer& out) const;

  const CsvScan dialect_;
  const CellStyle style_;
  absl::flat_hash_set<std::string> null_words_;
  size_t longest_null_ = 0;
  Arena arena_;
  Vector<Column> columns_;
  absl::flat_hash_map<absl::string_view, uint32_t> numbers_;
  // The columns whose cells can be wrong.
  std::vector<uint32_t> checked_;
  Selection all_;
  Selection wanted_;
  // What a record's JSON has besides its cells, at most.
  size_t json_overhead_ = 1;
  // Expanding has no parser, so such a record doesn't remember its row.
  bool has_json_ = false;
  bool may_be_verbatim_ = true;
  const RowFormat verbatim_{*this, RowFormat::Spelling::kVerbatim};
  const RowFormat quoted_{*this, RowFormat::Spelling::kQuoted};
  const RowFormat other_{*this, RowFormat::Spelling::kOther};
};

[[gnu::always_inline]] inline Value CsvLayout::ReadUntyped(const CsvRow& row, size_t index,
                                                           Arena& arena) const {
  const absl::string_view cell = WithoutPadding(row[index], dialect_);
  if (cell.size() <= longest_null_ && (cell.empty() || IsNullWord(cell))) return Value::Null();
  if (!row.has(CsvScan::kSpecials)) return Value::PlainText(cell).AsCell(style_);
  return Value::Text(IsQuoted(cell, dialect_) ? Unquote(cell, arena) : cell, arena).AsCell(style_);
}

}  // namespace sluice
