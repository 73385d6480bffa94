// `Pipeline.csv`, in the form that the codec works with.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"

namespace sluice {
namespace v1 {
class Csv;
class CsvOutput;
}  // namespace v1

// As v1::ColumnType.
enum class ColumnType : uint8_t { kUndeclared, kText, kNumber, kBoolean, kJson };

// As v1::Quote.
enum class Quoting : uint8_t { kUnlessStray, kDouble, kNone };

// Not what has a meaning in CSV, stands in a number, or starts or guards a formula.
bool CanSeparate(char c);

// How one input or table is read. A zero character means that nothing says.
struct CsvReading {
  // `table` is empty for the main input. `csv` must have no faults.
  static CsvReading Of(const v1::Csv& csv, const std::string& table);

  // How messages name one of these options: "`csv.tables.prices.skip`".
  std::string Option(absl::string_view name) const;

  // The cause for bytes that are no text.
  std::string WhyUndecodable() const;

  // Whether quotes may be meant as ordinary characters, as they often are between such separators.
  bool DoubtsQuotes(char found_separator) const {
    return quoting == Quoting::kUnlessStray && (found_separator == '\t' || found_separator == '|');
  }
  // "; …" for a fault that quotes may have caused, if DoubtsQuotes(). Else "".
  std::string HintOnQuotes(char found_separator) const;

  // "; …" if a line that doesn't fit looks like a comment. Else "".
  std::string HintOnComment(absl::string_view line) const;
  bool IsComment(absl::string_view line) const {
    return comment != '\0' && !line.empty() && line.front() == comment;
  }

  bool operator==(const CsvReading&) const = default;

  std::string table;
  std::map<std::string, ColumnType> columns;
  char separator = '\0';
  char decimal = '\0';
  uint64_t skip = 0;
  std::vector<std::string> header;
  std::string encoding;
  Quoting quoting = Quoting::kUnlessStray;
  char comment = '\0';
  std::vector<std::string> nulls;
};

// How one output is written.
struct CsvWriting {
  // `output` must have no faults.
  static CsvWriting Of(const v1::CsvOutput& output, char usual_separator);

  char separator = ',';
  char decimal = '.';
  bool has_bom = false;
  bool keeps_formulas = false;
  // Unless these are known, they are learned from the records.
  std::optional<std::vector<std::string>> columns;
};

// What is wrong with the options, each with the string or the message at fault. `tables` are those
// that the pipeline needs and doesn't define.
std::vector<std::pair<const void*, std::string>> FindFaults(const v1::Csv& csv,
                                                            const std::vector<std::string>& tables);

}  // namespace sluice
