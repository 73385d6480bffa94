#include "cli/grid.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "cli/text_table.h"
#include "record/json/json_parser.h"
#include "record/json/json_text.h"
#include "record/unicode.h"

namespace sluice {
namespace {

// It starts a new table every so many records, so that memory stays flat.
class Grid final : public Formatter {
 public:
  explicit Grid(OutputFile& file) : file_(file) {}

  absl::Status Add(const Batch& batch) override {
    const SharedBytes lines = batch.WholeContent();
    for (const absl::string_view line : absl::StrSplit(lines.view, '\n', absl::SkipEmpty())) {
      const Arena::Scope scope(arena_);
      AddRow(parser_.Parse(line, arena_));
      if (rows_.size() > kRowsAtOnce || cells_ > kCellsAtOnce) RETURN_IF_ERROR(End());
    }
    return absl::OkStatus();
  }

  absl::Status End() override {
    if (rows_.size() == 1) return absl::OkStatus();
    columns_.clear();
    cells_ = 0;
    return file_.Write(absl::StrCat(std::exchange(started_, true) ? "\n" : "",
                                    FormatTable(std::exchange(rows_, {{}}))));
  }

 private:
  static constexpr size_t kRowsAtOnce = 1000;
  static constexpr size_t kCellsAtOnce = 1'000'000;
  static constexpr size_t kCellBytes = 100;

  // Text is bare unless it could be taken for something else. A number is never cut.
  static Cell CellOf(Value value) {
    if (value.is_number()) return {std::string(value.text()), true};
    const absl::string_view text = value.text();
    const bool is_bare = value.is_text() && !text.empty() && Trim(text) == text &&
                         !IsJsonNumber(text) && text != "null" && text != "true" &&
                         text != "false" &&
                         absl::string_view("[{\"").find(text[0]) == absl::string_view::npos;
    return {Printable(Shorten(is_bare ? std::string(text) : value.ToJson(), kCellBytes))};
  }

  void AddRow(Value record) {
    std::vector<Cell> row;
    for (const Field& field : record.fields()) {
      const auto [column, is_new] = columns_.try_emplace(field.name.text(), columns_.size());
      if (is_new)
        rows_[0].push_back(
            {Printable(Shorten(field.name.text(), kCellBytes)), field.value.is_number()});
      row.resize(std::max(row.size(), column->second + 1));
      row[column->second] = CellOf(field.value);
    }
    cells_ += row.size();
    rows_.push_back(std::move(row));
  }

  OutputFile& file_;
  Arena arena_;
  // Deeper than any server allows.
  JsonParser parser_{2048};
  absl::flat_hash_map<std::string, size_t> columns_;
  std::vector<std::vector<Cell>> rows_ = {{}};  // The first is the heading.
  size_t cells_ = 0;
  bool started_ = false;
};

}  // namespace

std::unique_ptr<Formatter> NewGrid(OutputFile& file) { return std::make_unique<Grid>(file); }

}  // namespace sluice
