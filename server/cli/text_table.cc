#include "cli/text_table.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "record/unicode.h"

namespace sluice {

std::string FormatTable(const std::vector<std::vector<Cell>>& rows) {
  std::vector<size_t> widths;
  for (const std::vector<Cell>& row : rows) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i)
      widths[i] = std::max(widths[i], DisplayWidth(row[i].text));
  }
  std::string out;
  const auto add_line = [&](const std::vector<Cell>& row) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      const std::string padding(widths[i] - DisplayWidth(row[i].text), ' ');
      absl::StrAppend(&line, row[i].to_right ? padding + row[i].text : row[i].text + padding, "  ");
    }
    out.append(line, 0, line.find_last_not_of(' ') + 1) += '\n';
  };
  for (const std::vector<Cell>& row : rows) {
    add_line(row);
    if (&row != rows.data()) continue;
    std::vector<Cell> rule(widths.size());
    for (size_t i = 0; i < widths.size(); ++i) rule[i].text.assign(widths[i], '-');
    add_line(rule);
  }
  return out;
}

}  // namespace sluice
