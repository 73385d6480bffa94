#include "cli/formats.h"

#include <google/protobuf/io/coded_stream.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "base/buffer.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "cli/connect.h"
#include "cli/text_table.h"
#include "codec/file_name.h"
#include "record/json_parser.h"
#include "record/json_text.h"
#include "record/unicode.h"

namespace sluice {
namespace {

class Lines final : public Formatter {
 public:
  explicit Lines(OutputFile& file) : file_(file) {}

  absl::Status Add(const v1::Batch& batch) override {
    return file_.Write(batch.has_csv() ? batch.csv() : batch.json());
  }

 private:
  OutputFile& file_;
};

class Array final : public Formatter {
 public:
  explicit Array(OutputFile& file) : file_(file) {}

  absl::Status Add(const v1::Batch& batch) override {
    return file_.Write(
        absl::StrCat(std::exchange(started_, true) ? ",\n" : "[\n",
                     absl::StrReplaceAll(absl::StripSuffix(batch.json(), "\n"), {{"\n", ",\n"}})));
  }
  absl::Status End() override { return file_.Write(started_ ? "\n]\n" : "[]\n"); }

 private:
  OutputFile& file_;
  bool started_ = false;
};

// Each after its length. An output without a type is JSON Lines.
class Delimited final : public Formatter {
 public:
  explicit Delimited(OutputFile& file) : file_(file) {}

  absl::Status Add(const v1::Batch& batch) override {
    std::string bytes;
    for (const std::string& document : batch.documents().documents())
      absl::StrAppend(&bytes, document, "\n");
    for (const std::string& message : batch.messages().messages()) {
      std::array<uint8_t, kMaxVarintBytes> length{};
      bytes.append(length.data(), google::protobuf::io::CodedOutputStream::WriteVarint64ToArray(
                                      message.size(), length.data()));
      bytes += message;
    }
    return file_.Write(bytes);
  }

 private:
  OutputFile& file_;
};

// For people. It starts a new table every so many records, so that memory stays flat.
class Grid final : public Formatter {
 public:
  explicit Grid(OutputFile& file) : file_(file) {}

  absl::Status Add(const v1::Batch& batch) override {
    for (const absl::string_view line : absl::StrSplit(batch.json(), '\n', absl::SkipEmpty())) {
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

std::unique_ptr<Formatter> Formatter::For(absl::string_view format, OutputFile& file) {
  if (format == "json") return std::make_unique<Array>(file);
  if (format == "table") return std::make_unique<Grid>(file);
  if (format == "messages") return std::make_unique<Delimited>(file);
  return std::make_unique<Lines>(file);
}

std::string FormatOfOutput(const std::string& name, const std::string& path,
                           const std::string& format) {
  if (name.empty() && !format.empty()) return format;
  if (FileName(path).is_csv()) return "csv";
  // A table cuts long values, and records that were set aside must stay whole.
  return format == "json" || format == "messages" ? format : "jsonl";
}

absl::Status CheckNameOfOutput(const std::string& path, const std::string& format,
                               bool has_chosen) {
  const FileName name(path);
  const auto refuse = [&](absl::string_view reason) {
    return UsageError(
        absl::StrCat(Printable(path), " is named as a ", Code(name.type), " file, but ", reason));
  };
  if (name.is_other_compression())
    return refuse("Sluice packs only as .gz or .zst; end the name with one of those");
  if (has_chosen) return absl::OkStatus();
  if (name.is_other_format())
    return refuse(
        "Sluice doesn't write that format; end the name with .jsonl, .json, .csv or .tsv");
  if (name.is_messages() && format != "messages")
    return refuse("it would get JSON; rename it, or add `--format messages` for results");
  if (name.is_csv() && format != "csv") return refuse("it would get JSON; end the name with .json");
  return absl::OkStatus();
}

}  // namespace sluice
