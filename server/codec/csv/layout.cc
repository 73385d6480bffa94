#include "codec/csv/layout.h"

#include <algorithm>
#include <bit>
#include <new>
#include <utility>

#include "absl/container/fixed_array.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "base/masks/text_masks.h"
#include "base/prefetch.h"
#include "base/wording.h"
#include "record/cell.h"
#include "record/json/json_text.h"
#include "record/key.h"

namespace sluice {
namespace {

CellStyle StyleOf(char separator, char decimal) {
  if (decimal == '.') return CellStyle::kGroupedPoint;
  if (decimal == ',') return CellStyle::kGroupedComma;
  return separator == ';' ? CellStyle::kPointOrComma : CellStyle::kPoint;
}

bool IsTyped(ColumnType type) { return type > ColumnType::kText; }

bool IsSpelledAs(absl::string_view cell, Value value) {
  const absl::string_view text = value.text();
  return (text.data() == cell.data() && text.size() == cell.size()) || cell.empty() ||
         SameBytes(cell, text);
}

}  // namespace

Value RowFormat::Expand(Value deferred, const FieldSet& /*reads*/, Arena& arena) const {
  const SplitRow row(deferred.source().bytes, layout_.dialect_, layout_.columns_.size());
  return layout_.ReadColumns(*row, layout_.all_, nullptr, arena);
}

bool RowFormat::TryAppendJson(absl::string_view source, Buffer& out) const {
  if (spelling_ == Spelling::kOther || source.size() > UINT16_MAX) return false;
  spelling_ == Spelling::kVerbatim ? layout_.AppendVerbatimJson(source, out)
                                   : layout_.AppendQuotedJson(source, out);
  return true;
}

CsvLayout::CsvLayout(const std::vector<std::string>& names, CsvScan dialect,
                     const CsvReading& options, const FieldSet& reads)
    : dialect_(dialect),
      style_(StyleOf(dialect.separator, options.decimal)),
      null_words_(options.nulls.begin(), options.nulls.end()) {
  for (const std::string& word : options.nulls)
    longest_null_ = std::max(longest_null_, word.size());
  for (const std::string& name : names) {
    (name.empty() ? all_.only_checked : all_.shown).push_back(columns_.size());
    const auto declared = options.columns.find(name);
    Column& column = columns_.emplace_back(Column{
        .type = declared == options.columns.end() ? ColumnType::kUndeclared : declared->second});
    if (name.empty() || IsTyped(column.type)) checked_.push_back(columns_.size() - 1);
    if (name.empty()) continue;
    column.name = Value::CopyText(name, arena_);
    numbers_[column.name.text()] = columns_.size() - 1;
    column.json_prefix = arena_.Copy(absl::StrCat(",", column.name.ToJson(), ":"));
    json_overhead_ += column.json_prefix.size() + Value::Null().json_size();
    has_json_ = has_json_ || column.type == ColumnType::kJson;
  }
  may_be_verbatim_ = all_.only_checked.empty() && !dialect.is_padded && longest_null_ == 0;
  wanted_ = all_;
  if (reads.is_closed() && !has_json_) Select(names, reads.names());
}

[[gnu::noinline]] bool CsvLayout::IsNullWord(absl::string_view cell) const {
  return null_words_.contains(cell);
}

void CsvLayout::Select(const std::vector<std::string>& names,
                       const std::vector<std::string>& only_fields) {
  constexpr size_t kMaxComparisons = 1'000'000;
  if (only_fields.size() * names.size() > kMaxComparisons) return;
  absl::flat_hash_set<absl::string_view> wanted;
  for (const std::string& field : only_fields) {
    // A name that the header lacks may be a slip, and a hint needs to see what it is near.
    const bool is_there = std::ranges::count(names, field) > 0;
    if (const std::string* name = is_there ? &field : Nearest(field, names)) wanted.insert(*name);
  }
  wanted_ = {.only_checked = all_.only_checked, .is_partial = true};
  for (const uint32_t index : all_.shown) {
    if (wanted.contains(names[index])) {
      wanted_.shown.push_back(index);
    } else if (IsTyped(columns_[index].type)) {
      wanted_.only_checked.push_back(index);
    }
  }
}

[[gnu::always_inline]] inline Value CsvLayout::ReadTyped(const CsvRow& row, size_t index,
                                                         JsonParser* parser, Arena& arena) const {
  const Value cell = ReadUntyped(row, index, arena);
  if (cell.is_null()) return cell;
  switch (columns_[index].type) {
    case ColumnType::kText:
      return cell.Bare();
    case ColumnType::kNumber:
      return NumberInCell(cell, arena);
    case ColumnType::kBoolean:
      return BoolInCell(cell);
    case ColumnType::kJson:
      return IsBlank(cell) ? Value::Null() : parser->Parse(cell.text(), arena);
    case ColumnType::kUndeclared:
      break;
  }
  return columns_[index].name.is_missing() && !IsBlank(cell) ? Value::Error() : cell;
}

Value CsvLayout::ReadEmptyLine(Arena& arena) const {
  const Field field{columns_.front().name, Value::Null()};
  return Value::Object({&field, all_.shown.size()}, arena);
}

Value CsvLayout::ReadCell(const CsvRow& row, size_t index, JsonParser& parser, Arena& arena) const {
  return ReadTyped(row, index, &parser, arena);
}

Value CsvLayout::ReadColumns(const CsvRow& row, const Selection& selection, JsonParser* parser,
                             Arena& arena) const {
  bool is_plain = true;
  bool has_failed = false;
  const auto read_checked = [&](size_t index) {
    const Value value = ReadTyped(row, index, parser, arena);
    has_failed = has_failed || value.failed();
    is_plain = is_plain && IsSpelledAs(row[index], value);
    return value;
  };
  for (const uint32_t index : selection.only_checked) {
    if (index < row.size()) read_checked(index);
  }
  const std::span fields(Value::RoomForFields(selection.shown.size(), arena),
                         selection.shown.size());
  for (Field* field = fields.data(); const uint32_t index : selection.shown) {
    const Column& column = columns_[index];
    new (field++)
        Field{column.name, column.type == ColumnType::kUndeclared ? ReadUntyped(row, index, arena)
                                                                  : read_checked(index)};
  }
  if (has_failed) return Value::Error();
  if (has_json_) return Value::ObjectInRoom(fields);
  const SourceBytes source = SourceOf(row, is_plain);
  if (!selection.is_partial) return Value::ObjectInRoom(fields, source);
  return Value::Partial({Kind::kObject, source, source.bytes.size() + json_overhead_, 1}, fields);
}

std::optional<std::vector<uint32_t>> CsvLayout::ColumnsOf(
    const std::vector<std::string>& names) const {
  if (has_json_) return std::nullopt;
  std::vector<uint32_t> columns;
  for (const std::string& name : names) {
    const auto found = numbers_.find(name);
    columns.push_back(found == numbers_.end() ? kNoColumn : found->second);
  }
  return columns;
}

Value CsvLayout::ReadShell(const CsvRow& row, std::span<const uint32_t> wanted, Value* cells,
                           Arena& arena) const {
  bool is_plain = true;
  for (const uint32_t index : checked_) {
    if (index >= row.size()) break;
    const Value value = ReadTyped(row, index, nullptr, arena);
    if (value.failed()) return value;
    is_plain = is_plain && IsSpelledAs(row[index], value);
  }
  PrefetchToWrite(cells);
  for (const uint32_t index : wanted) {
    if (index == kNoColumn) {
      *cells++ = {};
    } else {
      *cells++ = columns_[index].type == ColumnType::kUndeclared
                     ? ReadUntyped(row, index, arena)
                     : ReadTyped(row, index, nullptr, arena);
    }
  }
  return ShellOf(SourceOf(row, is_plain), arena);
}

size_t CsvLayout::ReadShells(std::span<const CsvRow> rows, std::span<const uint32_t> wanted,
                             Value* cells, Value* shells, Arena& arena) const {
  // First it takes each cell for what it looks like, and notes the rows that need more care.
  uint64_t careful = may_be_verbatim_ ? 0 : ~uint64_t{0};
  const auto note_where = [&](auto needs_care) {
    for (size_t i = 0; i < rows.size(); ++i) careful |= uint64_t{needs_care(rows[i])} << i;
  };
  const auto fill = [&](Value* cell, uint32_t index, auto make) {
    for (const size_t width = wanted.size(); const CsvRow& row : rows) {
      *std::exchange(cell, cell + width) = row[index].empty() ? Value::Null() : make(row[index]);
    }
  };
  note_where([](const CsvRow& row) { return row.has(CsvScan::kSpecials); });
  for (const uint32_t index : std::span(checked_).first(may_be_verbatim_ ? checked_.size() : 0)) {
    const bool is_number = columns_[index].type == ColumnType::kNumber;
    if (is_number && !HasDecimalPoint(Value::PlainText("").AsCell(style_))) careful = ~uint64_t{0};
    note_where([&](const CsvRow& row) {
      const absl::string_view cell = row[index];
      return !cell.empty() && !(is_number ? IsJsonNumber(cell)
                                          : SameBytes(cell, Value::Bool(cell.size() == 4).text()));
    });
  }
  for (size_t i = 0; i < wanted.size() && ~careful != 0; ++i) {
    const uint32_t index = wanted[i];
    if (index == kNoColumn) {
      for (size_t row = 0; row < rows.size(); ++row) cells[row * wanted.size() + i] = {};
    } else if (columns_[index].type == ColumnType::kNumber) {
      fill(cells + i, index, Value::Number);
    } else if (columns_[index].type == ColumnType::kBoolean) {
      fill(cells + i, index, [](absl::string_view cell) { return Value::Bool(cell.size() == 4); });
    } else {
      const CellStyle style =
          columns_[index].type == ColumnType::kText ? CellStyle::kNoCell : style_;
      fill(cells + i, index,
           [style](absl::string_view cell) { return Value::PlainText(cell).AsCell(style); });
    }
  }
  for (size_t i = 0; i < rows.size(); ++i) shells[i] = ShellOf({rows[i].text(), &verbatim_}, arena);
  for (; careful != 0; careful &= careful - 1) {
    const size_t i = std::countr_zero(careful);
    if (i >= rows.size()) break;
    shells[i] = ReadShell(rows[i], wanted, cells + i * wanted.size(), arena);
    if (shells[i].failed()) return i;
  }
  return rows.size();
}

void CsvLayout::AppendQuotedJson(absl::string_view text, Buffer& out) const {
  constexpr size_t kLongestEscape = 6;
  char* const begin = out.Reserve(kLongestEscape * text.size() + json_overhead_ + kMinifySlack);
  char* next = begin;
  for (size_t i = 0; i < columns_.size(); ++i) {
    const absl::string_view cell = i + 1 < columns_.size() ? TakeCell(text, dialect_) : text;
    next = CopyBytes(columns_[i].json_prefix, next);
    if (cell.empty() || IsTyped(columns_[i].type)) {
      next = CopyBytes(cell.empty() ? Value::Null().text() : cell, next);
    } else if (!IsQuoted(cell, dialect_)) {
      next = WriteQuoted(cell, next);
    } else {
      next = WriteQuoted(cell.substr(1, cell.size() - 2), next, /*quote_width=*/2);
    }
  }
  *begin = '{';
  *next++ = '}';
  out.Commit(next);
}

void CsvLayout::AppendVerbatimJson(absl::string_view row, Buffer& out) const {
  absl::FixedArray<uint16_t, 256> ends(columns_.size());
  ends[FindEach(row, dialect_.separator, ends.data())] = row.size();
  char* const begin = out.Reserve(row.size() + json_overhead_);
  char* next = begin;
  for (size_t i = 0, at = 0; i < columns_.size(); at = ends[i++] + 1) {
    const absl::string_view cell(row.data() + at, ends[i] - at);
    next = CopyBytes(columns_[i].json_prefix, next);
    if (cell.empty()) {
      next = CopyBytes(Value::Null().text(), next);
    } else if (IsTyped(columns_[i].type)) {
      next = CopyBytes(cell, next);
    } else {
      *next++ = '"';
      next = CopyBytes(cell, next);
      *next++ = '"';
    }
  }
  *begin = '{';
  *next++ = '}';
  out.Commit(next);
}

}  // namespace sluice
