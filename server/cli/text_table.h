#pragma once

#include <string>
#include <vector>

namespace sluice {

struct Cell {
  std::string text;  // Printable.
  bool to_right = false;
};

// Lines up the cells for a terminal, with a rule under the first row.
std::string FormatTable(const std::vector<std::vector<Cell>>& rows);

}  // namespace sluice
