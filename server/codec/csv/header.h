// The start of a CSV file, which tells how to read the rest.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/limits.h"
#include "base/masks/csv_masks.h"
#include "codec/csv/options.h"

namespace sluice {

struct CsvHeader {
  // Of the header's own row. Zero if the options name the columns.
  size_t size = 0;
  CsvScan dialect{};
  // Empty for a column without one.
  std::vector<std::string> names;
  // If the row looks like a title: how many lines below it the likely header starts. Else 0.
  uint64_t lines_to_likelier = 0;
  // Why the file can't be read, or "".
  std::string fault;
  bool is_past_limit = false;
};

struct CsvStart {
  // From the first row that has something in it.
  absl::string_view text;
  // No more will come, and if so, whether that is because the file has ended.
  bool is_all;
  bool is_at_end;
  // The separator that the options or a `sep=` line give, or zero.
  char separator;
  // Tabs settle any doubt.
  bool prefers_tabs;
};

// Nothing if it needs to see more. It looks at no more rows than it must, so a stream doesn't wait,
// and more text never changes the result.
std::optional<CsvHeader> ReadHeader(const CsvStart& start, const CsvReading& options);

// Whether a row has only spaces, tabs and some of `separators`.
bool IsEmptyRow(absl::string_view row, absl::string_view separators);

// Why quotes seem to have made one row of several, or "": each line of `row` has `width` cells, and
// the options leave quotes in doubt.
std::string FaultOfStrayQuotes(absl::string_view row, char separator, size_t width,
                               const CsvReading& options);

// Those that are found without being named.
inline constexpr absl::string_view kUsualSeparators = ",;\t|";

}  // namespace sluice
