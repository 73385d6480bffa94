#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/utf8.h"
#include "base/wording.h"
#include "codec/csv/chunk.h"
#include "codec/csv/csv.h"
#include "codec/csv/header.h"
#include "codec/file_name.h"
#include "codec/transcoder.h"

namespace sluice {
namespace {

// The separator that Excel's `sep=;` names, or zero for any other line.
char SeparatorNamedBy(absl::string_view line) {
  if (absl::ConsumePrefix(&line, "\"") && !absl::ConsumeSuffix(&line, "\"")) return '\0';
  constexpr absl::string_view kStart = "sep=";
  const bool names_one = line.size() > kStart.size() && absl::StartsWithIgnoreCase(line, kStart) &&
                         CanSeparate(line[kStart.size()]) &&
                         IsEmptyRow(line.substr(kStart.size()), line.substr(kStart.size(), 1));
  return names_one ? line[kStart.size()] : '\0';
}

// Empty if there is nothing but space, separators and comments.
absl::string_view LastFilledLine(absl::string_view rows, char separator,
                                 const CsvReading& options) {
  const std::string blanks{' ', '\t', '\r', '\n', separator};
  for (;;) {
    rows = rows.substr(0, rows.find_last_not_of(blanks) + 1);
    const absl::string_view line = rows.substr(rows.find_last_of("\r\n") + 1);
    if (!options.IsComment(line)) return line;
    rows.remove_suffix(line.size());
  }
}

// Whether it looks like the row with which a spreadsheet adds up the others.
bool StartsWithTotal(absl::string_view line, char separator) {
  const size_t end = line.find(separator);
  absl::string_view label = line.substr(0, end);
  if (absl::ConsumePrefix(&label, "\"")) absl::ConsumeSuffix(&label, "\"");
  absl::ConsumeSuffix(&label, ":");
  static constexpr auto kLabels =
      std::to_array<absl::string_view>({"total", "totals", "grand total", "sum", "summe", "gesamt",
                                        "gesamtsumme", "gesamtergebnis", "totale", "totaal"});
  return end < line.size() &&
         std::ranges::any_of(
             kLabels,
             [&](absl::string_view known) { return absl::EqualsIgnoreCase(label, known); });
}

// Cuts CSV, which may arrive split at any byte, into chunks. Up to a file's header it gathers what
// comes. After that it only follows the quotes to find where rows end, and copies only a row that
// lies across two pieces.
class CsvDecoder final : public Decoder {
 public:
  CsvDecoder(const Limits& limits, const InputType& type) : limits_(limits), type_(type) {}

  absl::Status Read(const Batch& batch, Chunks& chunks) override {
    origin_ = batch.origin;
    for (SharedBytes rest : batch.content) {
      while (!rest.view.empty() && !has_failed_) {
        const size_t most = file_.source == nullptr ? kHeadSlice : Chunk::kTargetBytes;
        const SharedBytes slice{rest.owner, rest.view.substr(0, most)};
        rest.view.remove_prefix(slice.view.size());
        file_.source == nullptr ? AddToHead(slice.view, chunks) : AddRows(slice, chunks);
      }
    }
    if (!batch.continues) End(chunks);
    return absl::OkStatus();
  }

  void End(Chunks& chunks) override {
    if (file_.source == nullptr && !has_failed_) ReadHead(/*is_at_end=*/true, chunks);
    if (file_.source != nullptr && !has_failed_) PassOnPending(chunks);
    if (file_.ends_with_total) ++totals_rows_;
    file_ = {};
  }

  std::optional<std::vector<std::string>> fields() const override { return fields_; }

  void Warn(Warnings& warnings) const override {
    for (const auto& [column, hint] : absent_columns_) {
      warnings.Add(absl::StrCat(options().Option("columns"), " has ", Code(column),
                                ", which is not in the header"),
                   {.count = 1, .detail = hint});
    }
    if (const uint64_t count = empty_rows_; count > 0) {
      warnings.Add("rows with nothing but separators were skipped",
                   {.count = count, .detail = absl::StrCat(": ", Counted(count, "row"))});
    }
    if (totals_rows_ > 0) {
      warnings.Add(
          "the last row starts with a word like `Total`, and was read as a record; if it adds up "
          "the "
          "others, leave it out with `filter`",
          {.count = totals_rows_});
    }
  }

  void Note(InputProgress& progress) const override {
    progress.absent_columns = absent_columns_;
    progress.empty_rows = empty_rows_;
    progress.totals_rows = totals_rows_;
  }

  void Resume(const InputProgress& progress) override {
    absent_columns_ = progress.absent_columns;
    // The pipeline may no longer declare one.
    std::erase_if(absent_columns_,
                  [&](const auto& absent) { return !options().columns.contains(absent.first); });
    empty_rows_ = progress.empty_rows;
    totals_rows_ = progress.totals_rows;
  }

 private:
  static constexpr size_t kHeadSlice = 4 * kKiB;
  static constexpr size_t kMaxAbsent = 20;

  // What is known of the file at hand.
  struct File {
    // What has not been passed on, and its place.
    Buffer pending;
    Place place;

    // Until the header is read.
    bool is_past_mark = false;
    char named_separator = '\0';
    size_t size_at_last_try = 0;

    // From then on.
    std::shared_ptr<const CsvSource> source;
    CsvScan scan{};
    bool ends_with_total = false;
  };

  const CsvReading& options() const { return type_.options.csv; }
  char known_separator() const {
    return options().separator == '\0' ? file_.named_separator : options().separator;
  }

  void AddToHead(absl::string_view text, Chunks& chunks) {
    file_.pending.Append(text);
    // Each try starts over, so in a long head they must grow rarer.
    const size_t size = file_.pending.size();
    const size_t due = file_.size_at_last_try + file_.size_at_last_try / 4;
    if (size < kHeadSlice || size >= due || size > limits_.max_record)
      ReadHead(/*is_at_end=*/false, chunks);
  }

  void ReadHead(bool is_at_end, Chunks& chunks) {
    absl::string_view rest = file_.pending.view();
    std::optional<CsvHeader> header;
    if (TakeLinesAbove(rest, is_at_end)) {
      // So much holds any row that is allowed, with its line end.
      const size_t most = limits_.max_record + 1;
      header = ReadHeader({.text = rest.substr(0, most),
                           .is_all = is_at_end || rest.size() >= most,
                           .is_at_end = is_at_end && rest.size() < most,
                           .separator = known_separator(),
                           .prefers_tabs = FileName(origin_).is_tsv()},
                          options());
    }
    if (header ? header->size > limits_.max_record : rest.size() > limits_.max_record) {
      return Refuse(CheckLimits(rest.size(), 0, limits_).value_or(BadRecord()), chunks);
    }
    if (!header) {
      file_.size_at_last_try = rest.size();
      if (rest.size() == file_.pending.size()) return;
      const SharedBytes whole = file_.pending.Share();
      return file_.pending.Append(rest);
    }
    std::string hint = TitleHint(*header);
    if (!hint.empty()) hint += options().HintOnComment(rest);
    if (!header->fault.empty())
      return Refuse({.cause = header->fault + hint, .past_limit = header->is_past_limit}, chunks);
    file_.source = std::make_shared<CsvSource>(
        CsvSource{LayoutFor(*header), options(), origin_, std::move(hint), empty_rows_});
    file_.scan = header->dialect;
    std::erase(fields_.emplace(std::move(header->names)), "");
    const absl::string_view taken = rest.substr(0, options().header.empty() ? header->size + 1 : 0);
    file_.place.Advance(taken);
    AddRows({file_.pending.Share().owner, rest.substr(taken.size())}, chunks);
  }

  // Takes the byte order mark, a `sep=` line, comments, and lines that are to be skipped or have
  // nothing in them. False if no other line has been seen yet.
  bool TakeLinesAbove(absl::string_view& rest, bool is_at_end) {
    if (!file_.is_past_mark) {
      if (rest.size() < kByteOrderMark.size() && absl::StartsWith(kByteOrderMark, rest) &&
          !is_at_end)
        return false;
      absl::ConsumePrefix(&rest, kByteOrderMark);
      file_.is_past_mark = true;
    }
    while (!rest.empty()) {
      const absl::string_view line = rest.substr(0, rest.find_first_of("\r\n"));
      if (line.size() > limits_.max_record || (line.size() == rest.size() && !is_at_end))
        return false;
      const char separator = known_separator();
      const char named = file_.place.line() == 1 ? SeparatorNamedBy(line) : '\0';
      if (named != '\0') {
        file_.named_separator = named;
      } else if (file_.place.line() > options().skip && !options().IsComment(line)) {
        const absl::string_view separators =
            separator == '\0' ? kUsualSeparators : absl::string_view(&separator, 1);
        // With one column and no header, an empty line is the first row.
        if (!IsEmptyRow(line, separators) || options().header.size() == 1) return true;
        if (line.find_first_of(separators) < line.size()) ++empty_rows_;
      }
      const absl::string_view taken = rest.substr(0, line.size() + 1);
      file_.place.Advance(taken);
      rest.remove_prefix(taken.size());
    }
    return false;
  }

  std::string TitleHint(const CsvHeader& header) const {
    if (header.lines_to_likelier == 0) return "";
    const uint64_t line = file_.place.line();
    return absl::StrCat("; line ", line, " looks like a title, so set ", options().Option("skip"),
                        " to the number of lines above the header, perhaps ",
                        line + header.lines_to_likelier - 1,
                        header.names.size() == 1 && options().separator == '\0'
                            ? ", or for one column set " + options().Option("separator")
                            : "");
  }

  // Files with one header share a layout, so that many small ones take no more memory.
  const CsvLayout& LayoutFor(const CsvHeader& header) {
    const auto [place, is_new] =
        layouts_.try_emplace({header.dialect.separator, header.dialect.is_padded, header.names},
                             header.names, header.dialect, options(), *type_.reads);
    if (!is_new) return place->second;
    const std::set<absl::string_view> names(header.names.begin(), header.names.end());
    for (const auto& [column, type] : options().columns) {
      if (!names.contains(column) && absent_columns_.size() < kMaxAbsent)
        absent_columns_.emplace(column, DidYouMean(column, header.names));
    }
    return place->second;
  }

  void AddRows(const SharedBytes& text, Chunks& chunks) {
    // Less than this is not worth a chunk of its own.
    constexpr size_t kFewRows = 2 * kKiB;
    const RowEnds ends = FindRowEnds(text.view, file_.scan);
    size_t copied = file_.pending.empty() ? 0 : ends.first;
    if (ends.last - copied < kFewRows) copied = ends.last;
    if (copied > 0) {
      file_.pending.Append(text.view.substr(0, copied));
      PassOnPending(chunks);
    }
    PassOn({text.owner, text.view.substr(copied, ends.last - copied)}, chunks);
    file_.pending.Append(text.view.substr(ends.last));
    if (file_.pending.size() <= limits_.max_record) return;
    // Its chunk refuses the row, as it would if that had come whole.
    PassOnPending(chunks);
    has_failed_ = true;
  }

  void PassOnPending(Chunks& chunks) {
    if (!file_.pending.empty()) PassOn(file_.pending.Share(), chunks);
  }

  void PassOn(const SharedBytes& rows, Chunks& chunks) {
    if (rows.view.empty()) return;
    chunks.push_back(NewCsvChunk(rows, file_.place, file_.source));
    file_.place.Advance(rows.view);
    if (const absl::string_view line = LastFilledLine(rows.view, file_.scan.separator, options());
        !line.empty())
      file_.ends_with_total = StartsWithTotal(line, file_.scan.separator);
  }

  void Refuse(BadRecord bad, Chunks& chunks) {
    chunks.push_back(NewRefusal(std::move(bad), origin_, file_.place.line()));
    has_failed_ = true;
  }

  const Limits& limits_;
  const InputType& type_;
  std::string origin_;
  File file_;
  bool has_failed_ = false;
  std::optional<std::vector<std::string>> fields_;
  std::map<std::tuple<char, bool, std::vector<std::string>>, CsvLayout> layouts_;
  // Declared columns that some header lacks, with a hint for each.
  std::map<std::string, std::string> absent_columns_;
  std::atomic<uint64_t> empty_rows_ = 0;
  uint64_t totals_rows_ = 0;
};

}  // namespace

std::unique_ptr<Decoder> NewCsvDecoder(const Limits& limits, const InputType& type) {
  return NewTranscoder(std::make_unique<CsvDecoder>(limits, type), type.options.csv.encoding);
}

}  // namespace sluice
