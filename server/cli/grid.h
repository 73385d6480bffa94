#pragma once

#include <memory>

#include "files/formatter.h"

namespace sluice {

// Writes JSON results as `--format table` shows them to people. `file` must outlive the result.
std::unique_ptr<Formatter> NewGrid(OutputFile& file);

}  // namespace sluice
