#include "codec/csv/header.h"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/place.h"
#include "base/wording.h"
#include "codec/csv/rows.h"
#include "record/json/json_tokens.h"
#include "record/unicode.h"

namespace sluice {
namespace {

// How many rows below the header may settle a doubt.
constexpr size_t kSampleRows = 20;
// A column takes a hundred times the memory of its separator.
constexpr size_t kMaxColumns = 100'000;

// A row, seen before its separator is known.
struct Sketch {
  // The row as one of the candidates splits it.
  struct Split {
    size_t cells = 1;
    size_t filled = 0;
    // Each separator has a space after it, as people type lists.
    bool is_spaced = true;
    bool is_cell_filled = false;
  };

  size_t begin = 0;
  size_t end = 0;
  std::array<Split, kUsualSeparators.size()> splits;
};

// Sketches the row that starts at `begin`. If it `has_quoting`, quotes may open after any of the
// `candidates`. It ends with the text if it has no line end.
Sketch SketchRow(absl::string_view text, size_t begin, absl::string_view candidates,
                 bool has_quoting) {
  Sketch row{.begin = begin, .end = begin};
  const std::span splits(row.splits.data(), candidates.size());
  bool may_open = true;
  for (size_t& at = row.end; at < text.size() && text[at] != '\n' && text[at] != '\r'; ++at) {
    const char c = text[at];
    const size_t candidate = candidates.find(c);
    bool is_content = c != ' ' && c != '\t';
    if (c == '"' && may_open && has_quoting) {
      const size_t open = at;
      at = std::min(text.find('"', at + 1), text.size() - 1);
      is_content = at > open + 1;
    } else {
      may_open = candidate < splits.size() || (may_open && c == ' ');
    }
    for (size_t i = 0; i < splits.size(); ++i) {
      Sketch::Split& split = splits[i];
      if (i == candidate) {
        ++split.cells;
        split.is_cell_filled = false;
        split.is_spaced =
            split.is_spaced && at > begin && text[at - 1] != ' ' && text.substr(at + 1, 1) == " ";
      } else if (is_content && !std::exchange(split.is_cell_filled, true)) {
        ++split.filled;
      }
    }
  }
  return row;
}

class HeaderReader {
 public:
  HeaderReader(const CsvStart& start, const CsvReading& options)
      : start_(start),
        options_(options),
        candidates_(start.separator == '\0' ? kUsualSeparators
                                            : absl::string_view(&start.separator, 1)) {}

  std::optional<CsvHeader> Read() {
    if (!Sample(1)) return std::nullopt;
    if (rows_.empty()) return CsvHeader{.size = start_.text.size() + 1};
    const absl::string_view first = start_.text.substr(0, rows_.front().end);
    if (std::string fault = FaultInBytes(first); !fault.empty())
      return CsvHeader{.fault = std::move(fault)};
    const std::vector<size_t> present = PresentCandidates();
    // A title is prose, and may have others below it.
    const bool may_be_title = is_named_here() && MostFilled(rows_.front()) == 1 &&
                              absl::StrContains(absl::StripAsciiWhitespace(first), ' ');
    if (!Sample(1 + (present.size() > 1 || may_be_title ? kSampleRows : is_named_here() ? 1 : 0)))
      return std::nullopt;

    const std::optional<size_t> chosen = present.empty() ? ForOneColumn() : Likeliest(present);
    if (!chosen) return CsvHeader{.fault = AskForSeparator(present)};
    if (!present.empty() && candidates_[*chosen] == options_.comment) {
      return CsvHeader{.fault = absl::StrCat(options_.Option("comment"),
                                             " is the separator, so it would hide rows")};
    }
    CsvHeader header{.dialect = {.separator = candidates_[*chosen],
                                 .has_quoting = has_quoting(),
                                 .doubts_quotes = options_.DoubtsQuotes(candidates_[*chosen]),
                                 .comment = options_.comment},
                     .names = options_.header};
    if (!is_named_here()) return header;
    const Sketch::Split& split = rows_.front().splits[*chosen];
    if (split.cells > kMaxColumns) {
      return CsvHeader{.fault = absl::StrCat("the header has more than ", kMaxColumns, " columns"),
                       .is_past_limit = true};
    }
    header.size = first.size();
    header.dialect.is_padded = split.cells > 1 && split.is_spaced && first.front() != ' ' &&
                               header.dialect.separator != ' ';
    ReadNames(first, header);
    const char separator = header.dialect.separator;
    if (header.fault.empty()) {
      header.fault = FaultOfStrayQuotes(first, separator, header.names.size(), options_);
    } else if (absl::StrContains(first, '"')) {
      header.fault += options_.HintOnQuotes(separator);
    }
    LookForTitle(*chosen, header);
    return header;
  }

 private:
  bool is_named_here() const { return options_.header.empty(); }
  bool has_quoting() const { return options_.quoting != Quoting::kNone; }

  // Sketches rows that have something in them, up to `count` in all. False if more may come.
  bool Sample(size_t count) {
    const absl::string_view text = start_.text;
    while (rows_.size() < count && next_ < text.size()) {
      const bool is_comment = options_.IsComment(text.substr(next_));
      const Sketch row = SketchRow(text, next_, candidates_, has_quoting() && !is_comment);
      if (row.end == text.size() && !start_.is_at_end) break;
      const absl::string_view line = text.substr(row.begin, row.end - row.begin);
      if (rows_.empty() || !(is_comment || IsEmptyRow(line, candidates_))) rows_.push_back(row);
      next_ = row.end + 1;
    }
    return rows_.size() == count || start_.is_all;
  }

  std::string FaultInBytes(absl::string_view row) const {
    if (absl::StartsWith(row, "\x1F\x8B") || absl::StartsWith(row, "\x28\xB5\x2F\xFD"))
      return "the text is compressed; unpack it before you send it, or on the command line give it "
             "a "
             "name that ends in .gz or .zst";
    if (absl::StartsWith(row, "PK\3\4"))
      return "this is a workbook or a zip archive; save it as CSV";
    if (absl::StrContains(row, '\0')) {
      return absl::StrCat("the text has zero bytes, as UTF-16 without a byte order mark does; set ",
                          options_.Option("encoding"), ", such as `utf-16le`");
    }
    return is_named_here() && !IsValidUtf8(row) ? options_.WhyUndecodable() : "";
  }

  std::vector<size_t> PresentCandidates() const {
    std::vector<size_t> present;
    for (size_t i = 0; i < candidates_.size() && options_.header.size() != 1; ++i) {
      if (rows_.front().splits[i].cells == 1) continue;
      if (candidates_[i] == '\t' && start_.prefers_tabs) return {i};
      present.push_back(i);
    }
    return present;
  }

  // The one that gives the most rows the cells that they should have.
  std::optional<size_t> Likeliest(const std::vector<size_t>& present) const {
    const auto score = [this](size_t candidate) {
      const size_t width =
          is_named_here() ? rows_.front().splits[candidate].cells : options_.header.size();
      return std::ranges::count_if(
          rows_, [&](const Sketch& row) { return row.splits[candidate].cells == width; });
    };
    const size_t best = std::ranges::max(present, {}, score);
    if (std::ranges::count(present, score(best), score) > 1) return std::nullopt;
    return best;
  }

  // Under a title, the rows have the separator that it lacks. They must not pass for one column.
  size_t ForOneColumn() const {
    if (start_.prefers_tabs && candidates_.size() > 1) return candidates_.find('\t');
    for (size_t i = 0; i < candidates_.size(); ++i) {
      const size_t split =
          std::ranges::count_if(rows_, [&](const Sketch& row) { return row.splits[i].cells > 1; });
      if (is_named_here() && 2 * split > rows_.size() - 1) return i;
    }
    return 0;
  }

  std::string AskForSeparator(const std::vector<size_t>& present) const {
    std::vector<std::string> names;
    names.reserve(present.size());
    for (const size_t i : present)
      names.push_back(candidates_[i] == '\t' ? "tab" : std::string(1, candidates_[i]));
    return absl::StrCat("the cells may be separated by ", CodeList(names, "or"), "; set ",
                        options_.Option("separator"));
  }

  static size_t MostFilled(const Sketch& row) {
    return std::ranges::max(row.splits, {}, &Sketch::Split::filled).filled;
  }

  void LookForTitle(size_t chosen, CsvHeader& header) const {
    const auto filled = [&](const Sketch& row) {
      return row.splits[chosen].cells > 1 ? row.splits[chosen].filled : MostFilled(row);
    };
    const size_t own = filled(rows_.front());
    const auto other =
        std::ranges::find_if(rows_, [&](const Sketch& row) { return filled(row) != own; });
    if (other == rows_.end() || filled(*other) < own) return;
    Place place;
    place.Advance(start_.text.substr(0, other->begin));
    header.lines_to_likelier = place.line() - 1;
    // A second title would pass for a row, as would an empty line in one column, and might fail a
    // step before any row that doesn't fit.
    const bool has_row_between =
        other > rows_.begin() + 1 || (header.names.size() == 1 && header.lines_to_likelier > 1);
    const size_t fuller =
        std::ranges::count_if(rows_, [&](const Sketch& row) { return filled(row) > own; });
    if (own == 1 && has_row_between && 2 * fuller > rows_.size() - 1 && header.fault.empty())
      header.fault = "the header has one name, but most rows have more cells";
  }

  static void ReadNames(absl::string_view text, CsvHeader& header) {
    // Names lose their spaces anyway, so a quote may follow those.
    CsvScan dialect = header.dialect;
    dialect.is_padded = dialect.separator != ' ';
    RowSplitter splitter(text, dialect);
    CsvRow row;
    splitter.Next(row);
    if (splitter.is_in_quotes() || row.text().size() < text.size()) {
      header.fault = "a quote in the header is never closed";
      return;
    }
    Arena arena;
    absl::flat_hash_set<absl::string_view> seen;
    for (size_t i = 0; i < row.size() && header.fault.empty(); ++i) {
      absl::string_view name = WithoutPadding(row[i], dialect);
      if (IsQuoted(name, dialect)) {
        if (!Trim(AfterQuotes(name)).empty())
          header.fault = "a name in the header goes on after its closing quote";
        name = Unquote(name, arena);
      }
      name = Trim(name);
      if (!name.empty() && !seen.insert(name).second)
        header.fault = absl::StrCat("the header has a repeated name, found ", Code(name), " twice");
      header.names.emplace_back(name);
    }
  }

  const CsvStart& start_;
  const CsvReading& options_;
  const absl::string_view candidates_;
  // The first is the header, unless the options name the columns.
  std::vector<Sketch> rows_;
  size_t next_ = 0;
};

}  // namespace

std::optional<CsvHeader> ReadHeader(const CsvStart& start, const CsvReading& options) {
  return HeaderReader(start, options).Read();
}

std::string FaultOfStrayQuotes(absl::string_view row, char separator, size_t width,
                               const CsvReading& options) {
  // With one column, every text of several lines would look so.
  if (!options.DoubtsQuotes(separator) || width == 1) return "";
  size_t lines = 0;
  for (const absl::string_view line : absl::StrSplit(row, absl::ByAnyChar("\r\n"))) {
    if (line.empty() || options.IsComment(line)) continue;
    if (static_cast<size_t>(std::ranges::count(line, separator)) + 1 != width) return "";
    ++lines;
  }
  if (lines < 2) return "";
  return absl::StrCat("quotes make one row of ", lines, " lines that each have ", width,
                      " cells, as the header does", options.HintOnQuotes(separator),
                      ", or else `quote: double`");
}

bool IsEmptyRow(absl::string_view row, absl::string_view separators) {
  return std::ranges::all_of(
      row, [&](char c) { return c == ' ' || c == '\t' || absl::StrContains(separators, c); });
}

}  // namespace sluice
