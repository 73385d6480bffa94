#include "codec/csv/chunk.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "codec/csv/header.h"
#include "record/cell.h"
#include "record/json/json_tokens.h"
#include "record/unicode.h"

namespace sluice {
namespace {

constexpr size_t kNowhere = absl::string_view::npos;

bool HasLineEnd(absl::string_view text) { return text.find_first_of("\r\n") != kNowhere; }

// One pass over a chunk.
class RowReader {
 public:
  RowReader(absl::string_view text, Place place, const CsvSource& source, const CodecTools& tools,
            Decoded& out)
      : source_(source),
        layout_(source.layout),
        tools_(tools),
        out_(out),
        splitter_(text, layout_.dialect()),
        is_utf8_(IsValidUtf8(text)),
        begin_(text.data()),
        is_after_return_(place.is_after_return()),
        place_(place),
        placed_(text.data()) {}

  void ReadAll() {
    const char separator = layout_.dialect().separator;
    const size_t width = layout_.columns().size();
    const size_t max_record = tools_.limits.max_record;
    const auto wanted =
        out_.wanted == nullptr ? std::nullopt : layout_.ColumnsOf(out_.wanted->names());
    for (CsvRow row; splitter_.Next(row);) {
      const absl::string_view text = row.text();
      if (text.empty()) {
        if (width == 1 && !IsInsideLineEnd(text.data()))
          out_.records.push_back(layout_.ReadEmptyLine(tools_.arena));
        continue;
      }
      if (IsUsual(row, width, separator, max_record) || Admit(row)) [[likely]] {
        // A shell knows its size only roughly, which won't do near the limit.
        Value* const cells = wanted && text.size() < max_record / 16 ? out_.NextCells() : nullptr;
        const Value record = cells == nullptr
                                 ? layout_.Read(row, tools_.parser, tools_.arena)
                                 : layout_.ReadShell(row, *wanted, cells, tools_.arena);
        if (!record.failed() && record.depth() <= tools_.limits.max_depth) [[likely]] {
          out_.records.push_back(record);
          for (bool more = cells != nullptr && width > 1; more;) more = ReadUsualShells(*wanted);
          continue;
        }
        RefuseCell(row);
      }
      if (out_.has_ended()) return;
    }
  }

 private:
  [[gnu::always_inline]] bool IsUsual(const CsvRow& row, size_t width, char separator,
                                      size_t most_bytes) const {
    const absl::string_view text = row.text();
    return row.size() == width && static_cast<uint8_t>(text.front()) > ' ' &&
           text.front() != separator && text.size() <= most_bytes && !row.has(CsvScan::kOddities) &&
           is_utf8_ && !splitter_.is_in_quotes();
  }

  // Takes some of the next rows at once. False if it would take no more.
  bool ReadUsualShells(std::span<const uint32_t> wanted) {
    Value* const cells = out_.NextCells();
    if (cells == nullptr) return false;
    const char separator = layout_.dialect().separator;
    const size_t width = layout_.columns().size();
    const size_t most_bytes = tools_.limits.max_record / 16 - 1;
    const size_t most = std::min(rows_.size(), out_.rows_with_cells - out_.records.size());
    const std::span<const uint32_t> marks = splitter_.marked();
    // How many marks come before each row, since it passes over empty lines.
    std::array<uint32_t, CsvLayout::kMostShellsAtOnce + 1> taken;
    size_t count = 0;
    uint32_t before = splitter_.last_mark();
    size_t next = 0;
    for (; next < marks.size() && count < most; ++next) {
      const CsvRow row = splitter_.RowBetween(std::exchange(before, marks[next]), marks[next]);
      if (row.text().empty()) continue;
      if (!IsUsual(row, width, separator, most_bytes)) break;
      taken[count] = next;
      rows_[count++] = row;
    }
    taken[count] = next;
    count = layout_.ReadShells({rows_.data(), count}, wanted, cells, shells_.data(), tools_.arena);
    out_.records.insert(out_.records.end(), shells_.begin(), shells_.begin() + count);
    splitter_.Skip(taken[count]);
    return count == most;
  }

  // Whether the line end `at` is the second half of one.
  bool IsInsideLineEnd(const char* at) const {
    return *at == '\n' && (at == begin_ ? is_after_return_ : at[-1] == '\r');
  }

  // What follows the cause for a row whose cells are not as they should be.
  std::string HintsFor(const CsvRow& row) const {
    if (!source_.title_hint.empty()) return source_.title_hint;
    const CsvReading& options = source_.options;
    return options.HintOnComment(row.text()) +
           (absl::StrContains(row.text(), '"') ? options.HintOnQuotes(layout_.dialect().separator)
                                               : "");
  }

  // Whether its cells can be read. If not, it has been skipped or added as a bad record.
  [[gnu::noinline]] bool Admit(const CsvRow& row) {
    const absl::string_view text = row.text();
    const char separator = layout_.dialect().separator;
    if (text.size() > tools_.limits.max_record) return RefuseSize(row);
    if (source_.options.IsComment(text)) return false;
    const size_t width = layout_.columns().size();
    if ((width > 1 || row.size() > 1) && IsEmptyRow(text, {&separator, 1})) {
      if (row.size() > 1) ++source_.empty_rows;
      return false;
    }
    if (splitter_.is_in_quotes()) {
      return Refuse(row, row[row.size() - 1].data(),
                    {.cause = "this quote is never closed" + HintsFor(row), .resumable = false});
    }
    if (std::string fault = FaultOfStrayQuotes(text, separator, width, source_.options);
        !fault.empty())
      return Refuse(row, &text[text.find('"')], {.cause = std::move(fault), .resumable = false});
    if (const size_t wrong = is_utf8_ ? kNowhere : FindInvalidUtf8(text); wrong != kNowhere)
      return Refuse(row, &text[wrong], {source_.options.WhyUndecodable()});
    if (row.has(CsvScan::kOddities) && !AdmitQuotes(row)) return false;
    if (layout_.Fits(row.size())) return true;
    return Refuse(row, text.data(),
                  {absl::StrCat("the row has ", Counted(row.size(), "cell"),
                                ", but the header has ", width, HintsFor(row))});
  }

  // Only space may follow a closing quote.
  bool AdmitQuotes(const CsvRow& row) {
    for (size_t i = 0; i < row.size(); ++i) {
      const absl::string_view cell = WithoutPadding(row[i], layout_.dialect());
      if (!IsQuoted(cell, layout_.dialect()) || Trim(AfterQuotes(cell)).empty()) continue;
      // A quote that was left open has swallowed rows, and what follows may be inside out.
      return Refuse(row, cell.data(),
                    {.cause = absl::StrCat("the cell goes on after its closing quote; a quote "
                                           "inside quotes is written twice",
                                           HintsFor(row)),
                     .resumable = !HasLineEnd(cell)});
    }
    return true;
  }

  bool RefuseSize(const CsvRow& row) {
    const Limits& limits = tools_.limits;
    BadRecord bad = CheckLimits(row.text().size(), 0, limits).value_or(BadRecord());
    if (HasLineEnd(row.text().substr(0, limits.max_record)))
      absl::StrAppend(&bad.cause, "; it spans lines, so a quote may be left open",
                      source_.options.HintOnQuotes(layout_.dialect().separator));
    return Refuse(row, row.text().data(), std::move(bad));
  }

  // For a row that gave no record: finds the first cell to blame.
  [[gnu::cold]] void RefuseCell(const CsvRow& row) {
    const Limits& limits = tools_.limits;
    const Arena::Scope scope(tools_.arena);
    for (size_t i = 0; i < row.size(); ++i) {
      const Value value = layout_.ReadCell(row, i, tools_.parser, tools_.arena);
      const bool is_too_deep =
          layout_.columns()[i].type == ColumnType::kJson &&
          (value.failed() ? tools_.parser.error().too_deep : value.depth() >= limits.max_depth);
      if (!is_too_deep && !value.failed()) continue;
      Refuse(row, row[i].data(),
             is_too_deep ? CheckLimits(0, limits.max_depth + 1, limits).value_or(BadRecord())
                         : BadRecord{WhyWrong(i, layout_.ReadUntyped(row, i, tools_.arena))});
      return;
    }
  }

  std::string WhyWrong(size_t index, Value cell) const {
    const CsvLayout::Column& column = layout_.columns()[index];
    const auto needs = [&](absl::string_view what) {
      return absl::StrCat("the column ", Code(column.name.text()), " needs ", what, ", found ",
                          Excerpt(cell));
    };
    switch (column.type) {
      case ColumnType::kNumber:
        return absl::StrCat(needs("a number"), HintOnDecimal(cell));
      case ColumnType::kBoolean:
        return needs("true or false");
      case ColumnType::kJson:
        return absl::StrCat(needs("JSON"), ": ", tools_.parser.error().cause);
      default:
        return absl::StrCat("cell ", index + 1,
                            " is filled, but its column has no name in the header",
                            source_.title_hint);
    }
  }

  // `fault` points into the row. Returns false.
  bool Refuse(const CsvRow& row, const char* fault, BadRecord bad) {
    place_.Advance({placed_, static_cast<size_t>(fault - placed_)});
    placed_ = fault;
    bad.text = row.text();
    bad.origin = source_.origin;
    bad.line = place_.line();
    bad.column = place_.column();
    out_.Add(std::move(bad));
    return false;
  }

  const CsvSource& source_;
  const CsvLayout& layout_;
  const CodecTools& tools_;
  Decoded& out_;
  RowSplitter splitter_;
  const bool is_utf8_;
  const char* const begin_;
  const bool is_after_return_;
  // That of `placed_`. It moves only for a bad record.
  Place place_;
  const char* placed_;
  std::array<CsvRow, CsvLayout::kMostShellsAtOnce> rows_;
  std::array<Value, CsvLayout::kMostShellsAtOnce> shells_;
};

class CsvChunk final : public Chunk {
 public:
  CsvChunk(SharedBytes rows, Place place, std::shared_ptr<const CsvSource> source)
      : rows_(std::move(rows)), place_(place), source_(std::move(source)) {}

  size_t bytes() const override { return rows_.view.size(); }
  void Decode(const FieldSet& /*reads*/, const CodecTools& tools, Decoded& out) const override {
    RowReader(rows_.view, place_, *source_, tools, out).ReadAll();
  }

 private:
  SharedBytes rows_;
  Place place_;
  std::shared_ptr<const CsvSource> source_;
};

class Refusal final : public Chunk {
 public:
  Refusal(BadRecord bad, std::string origin, uint64_t line)
      : origin_(std::move(origin)), bad_(std::move(bad)) {
    bad_.origin = origin_;
    bad_.line = line;
    bad_.column = 1;
    bad_.resumable = false;
  }

  size_t bytes() const override { return 0; }
  void Decode(const FieldSet& /*reads*/, const CodecTools& /*tools*/, Decoded& out) const override {
    out.Add(bad_);
  }

 private:
  std::string origin_;
  BadRecord bad_;
};

}  // namespace

std::unique_ptr<const Chunk> NewCsvChunk(SharedBytes rows, Place place,
                                         std::shared_ptr<const CsvSource> source) {
  return std::make_unique<CsvChunk>(std::move(rows), place, std::move(source));
}

std::unique_ptr<const Chunk> NewRefusal(BadRecord bad, std::string origin, uint64_t line) {
  return std::make_unique<Refusal>(std::move(bad), std::move(origin), line);
}

}  // namespace sluice
