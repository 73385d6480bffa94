#include "codec/csv/sheet.h"

#include <algorithm>
#include <array>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/masks/csv_masks.h"
#include "base/prefetch.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "codec/csv/csv.h"
#include "codec/csv/header.h"
#include "codec/csv/layout.h"
#include "record/cell.h"
#include "record/expand.h"
#include "record/fields.h"
#include "record/json/json_tokens.h"

namespace sluice {
namespace {

// The first bytes of text that may be a formula or blank.
constexpr auto kIsWatchedStart = [] {
  std::array<bool, 256> table{};
  for (const char c : {'=', '@', '+', '-', '\t', '\r', ' '}) table[c] = true;
  return table;
}();

// On a line of its own, this ends the data for Postgres's COPY.
constexpr absl::string_view kEndOfCopy = "\\.";

bool IsFormula(absl::string_view text) {
  if (text.front() == '+' || text.front() == '-')
    return text.find_first_not_of("0123456789 .,()-", 1) < text.size() &&
           !LooksLikeNumber(Value::PlainText(text));
  return absl::StrContains("=@\t\r", text.front());
}

// Without quotes, it would be null, or make its row look empty.
bool IsBlankCell(absl::string_view text) { return IsEmptyRow(text, ""); }

bool HasAnyOf(absl::string_view text, absl::string_view bytes) {
  return text.find_first_of(bytes) < text.size();
}

// Most texts are short, and a call of memchr would take longer to look through those.
[[gnu::always_inline]] inline bool HasByte(absl::string_view text, char byte) {
  constexpr size_t kLong = 32;
  if (text.size() > kLong) return absl::StrContains(text, byte);
  constexpr uint64_t kOnes = kTopBits >> 7;
  const auto zeros = [&](uint64_t word) {
    word ^= kOnes * static_cast<uint8_t>(byte);
    return (word - kOnes) & ~word & kTopBits;
  };
  if (text.size() < 8) return zeros(LoadShort(text)) != 0;
  uint64_t found = zeros(LoadAt<uint64_t>(text.end() - 8));
  for (size_t at = 0; at + 8 < text.size(); at += 8) found |= zeros(LoadAt<uint64_t>(&text[at]));
  return found != 0;
}

// Makes a line end of the last cell's separator.
void EndRow(size_t cells, Buffer& out) {
  if (cells > 0) out.Truncate(out.size() - 1);
  out.Append('\n');
}

}  // namespace

ColumnList::ColumnList(std::span<const std::string> names) {
  for (const std::string& name : names) Add(name);
}

size_t ColumnList::Find(absl::string_view name) const {
  const auto found = numbers_.find(name);
  return found == numbers_.end() ? kNone : found->second;
}

size_t ColumnList::Add(absl::string_view name) {
  const auto [place, is_new] = numbers_.try_emplace(name, names_.size());
  if (is_new) names_.emplace_back(name);
  return place->second;
}

Sheet::Sheet(const CsvWriting& options) : options_(options) {
  if (options.columns) columns_ = ColumnList(*options.columns);
}

absl::Status Sheet::Append(Value record, const CodecTools& tools, Buffer& out) {
  const Arena::Scope scope(tools.arena);
  const size_t begin = out.size();
  const uint64_t formulas_before = formulas_;
  size_t cells = CopySource(record, out);
  if (cells == 0 && record.is_deferred())
    record = Expand(record, FieldSet::Whole(), tools.parser, tools.arena);

  // Most records have the columns' fields, in their order.
  const std::span<const Field> fields = record.is_deferred() ? std::span<Field>() : record.fields();
  const std::vector<std::string>& names = columns_.names();
  for (; cells < std::min(fields.size(), names.size()) &&
         SameBytes(fields[cells].name.text(), names[cells]);
       ++cells)
    AppendCell(fields[cells].value, tools, out);
  absl::Status status;
  if (cells < fields.size()) [[unlikely]] {
    out.Truncate(begin);
    formulas_ = formulas_before;
    status = AppendInAnyOrder(fields, tools, out);
  } else {
    for (; cells < names.size(); ++cells) out.Append(options_.separator);
  }
  if (std::exchange(has_met_surrogate_, false)) [[unlikely]]
    status = absl::InvalidArgumentError("it has half a surrogate pair, which CSV can't hold");
  if (status.ok()) [[likely]] {
    EndRow(names.size(), out);
    has_rows_ = true;
  } else {
    out.Truncate(begin);
    formulas_ = formulas_before;
  }
  return status;
}

size_t Sheet::CopySource(Value record, Buffer& out) {
  const SourceBytes source = record.start();
  if (!CanCopy(source)) return 0;
  out.Append(source.bytes);
  out.Append(options_.separator);
  return fitting_width_;
}

bool Sheet::CanCopy(SourceBytes source) {
  if (source.format == nullptr || source.format == unfitting_) return false;
  if (source.format != verbatim_ && source.format != quoted_ && !HasColumnsOf(source.format))
    return false;
  return source.format == verbatim_ ? !NeedsRewriting(source.bytes) : HasOwnQuotes(source.bytes);
}

bool Sheet::HasOwnQuotes(absl::string_view row) const {
  const CsvScan& dialect = quoted_->layout().dialect();
  for (size_t i = 0; i < fitting_width_; ++i) {
    absl::string_view text = i + 1 < fitting_width_ ? TakeCell(row, dialect) : row;
    if (text.empty()) continue;
    const bool is_quoted = IsQuoted(text, dialect);
    if (is_quoted) text = text.substr(1, text.size() - 2);
    if (text.empty() ||
        (kIsWatchedStart[static_cast<uint8_t>(text[0])] && (is_quoted || MayBeRewritten(text))))
      return false;
    if (is_quoted ? !NeedsQuotes(text) : HasByte(text, '"')) return false;
  }
  return true;
}

bool Sheet::NeedsQuotes(absl::string_view text) const {
  return IsBlankCell(text) || HasByte(text, options_.separator) || HasByte(text, '"') ||
         HasByte(text, '\n') || HasByte(text, '\r');
}

bool Sheet::MayBeRewritten(absl::string_view cell) const {
  return IsBlankCell(cell) || (IsFormula(cell) && !options_.keeps_formulas);
}

bool Sheet::HasColumnsOf(const Format* format) {
  const auto* rows = dynamic_cast<const RowFormat*>(format);
  const auto fits = [&](const CsvLayout& layout) {
    const auto is_same = [&](const CsvLayout::Column& column, const std::string& name) {
      return column.name.text() == name &&
             (column.type != ColumnType::kNumber || options_.decimal == '.');
    };
    return layout.dialect().separator == options_.separator &&
           std::ranges::mismatch(layout.columns(), columns_.names(), is_same).in1 ==
               layout.columns().end();
  };
  if (rows == nullptr || rows->spelling() == RowFormat::Spelling::kOther || !fits(rows->layout()) ||
      (rows->spelling() == RowFormat::Spelling::kQuoted && rows->layout().columns().size() < 2)) {
    unfitting_ = format;
    return false;
  }
  if (fitting_width_ != rows->layout().columns().size()) verbatim_ = quoted_ = nullptr;
  (rows->spelling() == RowFormat::Spelling::kVerbatim ? verbatim_ : quoted_) = rows;
  fitting_width_ = rows->layout().columns().size();
  return true;
}

bool Sheet::NeedsRewriting(absl::string_view row) const {
  for (size_t at = 0; (at = FindCellWithSign(row, options_.separator)) < row.size();) {
    const absl::string_view cell = row.substr(at, row.find(options_.separator, at) - at);
    if (MayBeRewritten(cell)) return true;
    row.remove_prefix(at + cell.size());
  }
  return false;
}

absl::Status Sheet::AppendInAnyOrder(std::span<const Field> fields, const CodecTools& tools,
                                     Buffer& out) {
  ValueList cells(columns_.size());
  std::vector<absl::string_view> new_names;
  for (const Field& field : fields) {
    const absl::string_view name = field.name.text();
    if (const size_t number = columns_.Find(name); number != ColumnList::kNone) {
      cells[number] = field.value;
    } else if (options_.columns) {
      return absl::InvalidArgumentError(absl::StrCat("the field ", Code(name),
                                                     " is not in `csv.output.header`",
                                                     DidYouMean(name, columns_.names())));
    } else {
      cells.push_back(field.value);
      new_names.push_back(name);
      has_met_surrogate_ = has_met_surrogate_ || !IsValidUtf8(name);
    }
  }
  for (const Value cell : cells) AppendCell(cell, tools, out);
  if (new_names.empty() || has_met_surrogate_) return absl::OkStatus();
  for (const absl::string_view name : new_names) columns_.Add(name);
  has_short_rows_ = has_rows_;
  unfitting_ = nullptr;
  return absl::OkStatus();
}

[[gnu::always_inline]] inline bool Sheet::StandsAsItIs(Value value) const {
  const absl::string_view text = value.text();
  if (value.is_deferred()) return false;
  return value.is_plain_text() ? !text.empty() && !kIsWatchedStart[static_cast<uint8_t>(text[0])] &&
                                     !HasByte(text, options_.separator)
                               : value.is_bool() || (value.is_number() && options_.decimal == '.');
}

size_t Sheet::AppendRows(const RecordColumns& records, Rows rows, Buffer& out) {
  // The written fields must be the last columns, and a lone column has rules of its own.
  const std::vector<std::string>& names = columns_.names();
  const size_t from_source = records.originals == nullptr ? 0 : fitting_width_;
  const auto name_of = [](const WrittenField& field) { return field.name.text(); };
  if (!has_rows_ || names.size() < 2 || from_source + records.fields.size() != names.size() ||
      !std::ranges::equal(records.fields, std::span(names).subspan(from_source), {}, name_of))
    return 0;
  const char* const end = out.data() + out.capacity();
  const auto append = [&](absl::string_view text, char* next) -> char* {
    if (text.size() + 2 > static_cast<size_t>(end - next)) return nullptr;
    next = CopyBytes(text, next);
    *next = options_.separator;
    return next + 1;
  };
  for (size_t count = 0; count < rows.size(); ++count) {
    char* next = out.data() + out.size();
    PrefetchToWrite(next, /*lines=*/2);
    if (records.originals != nullptr) {
      const SourceBytes source = records.originals[rows[count]].source();
      if (!CanCopy(source) || fitting_width_ != from_source) return count;
      next = append(source.bytes, next);
    }
    for (const WrittenField& field : records.fields) {
      const Value value = field.values[rows[count]];
      if (next == nullptr || !field.before[rows[count]].is_missing() ||
          !(StandsAsItIs(value) || value.is_nullish()))
        return count;
      next = append(value.is_nullish() ? "" : value.text(), next);
    }
    if (next == nullptr) return count;
    out.Commit(next);
    EndRow(names.size(), out);
  }
  return rows.size();
}

[[gnu::always_inline]] inline void Sheet::AppendCell(Value value, const CodecTools& tools,
                                                     Buffer& out) {
  if (!StandsAsItIs(value)) return AppendOtherCell(value, tools, out);
  const absl::string_view text = value.text();
  char* const end = CopyBytes(text, out.Reserve(text.size() + 1));
  *end = options_.separator;
  out.Commit(end + 1);
}

void Sheet::AppendOtherCell(Value value, const CodecTools& tools, Buffer& out) {
  if (value.is_nullish()) return out.Append(options_.separator);
  if (value.is_container()) return AppendText(value.Json(tools.arena), out);
  if (value.is_deferred())
    return AppendCell(Expand(value, FieldSet::Whole(), tools.parser, tools.arena), tools, out);
  const absl::string_view text = value.text();
  if (value.is_text()) {
    // Half a pair starts with this byte.
    if (absl::StrContains(text, '\xED') && !IsValidUtf8(text)) has_met_surrogate_ = true;
    return AppendText(text, out);
  }
  const bool needs_quotes = options_.separator == options_.decimal && absl::StrContains(text, '.');
  char* next = out.Reserve(text.size() + 3);
  if (needs_quotes) *next++ = '"';
  next = std::replace_copy(text.begin(), text.end(), next, '.', options_.decimal);
  if (needs_quotes) *next++ = '"';
  *next++ = options_.separator;
  out.Commit(next);
}

void Sheet::AppendText(absl::string_view text, Buffer& out, bool needs_quotes) {
  const char separator = options_.separator;
  needs_quotes = needs_quotes || NeedsQuotes(text);
  if (needs_quotes) out.Append('"');
  if (!text.empty() && !options_.keeps_formulas && IsFormula(text)) {
    out.Append('\'');
    ++formulas_;
  }
  for (size_t quote = 0; needs_quotes && (quote = text.find('"')) < text.size();) {
    out.Append(text.substr(0, quote + 1));
    out.Append('"');
    text.remove_prefix(quote + 1);
  }
  out.Append(text);
  if (needs_quotes) out.Append('"');
  out.Append(separator);
}

void Sheet::AppendHeader(std::span<const std::string> names, Buffer& out) {
  if (options_.has_bom) out.Append(kByteOrderMark);
  for (const std::string& name : names) {
    // Nothing in a name may pass for a sign of how the file is to be read.
    const bool misleads = HasAnyOf(name, kUsualSeparators) || name.starts_with(' ') ||
                          absl::StartsWith(name, kByteOrderMark) || name == kEndOfCopy;
    AppendText(name, out, /*needs_quotes=*/misleads);
  }
  EndRow(names.size(), out);
}

void AppendRearranged(const CsvRow& row, std::span<const size_t> origins, char separator,
                      Buffer& out) {
  for (const size_t origin : origins) {
    const absl::string_view cell = origin < row.size() ? row[origin] : "";
    // A header of one name doesn't tell the separator, so a reader looks for one in the rows.
    const bool needs_quotes =
        origins.size() == 1 &&
        (cell == kEndOfCopy || (HasAnyOf(cell, kUsualSeparators) && cell.front() != '"'));
    if (needs_quotes) out.Append('"');
    out.Append(cell);
    if (needs_quotes) out.Append('"');
    out.Append(separator);
  }
  EndRow(origins.size(), out);
}

}  // namespace sluice
