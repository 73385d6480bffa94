#pragma once

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "cli/files.h"

namespace sluice {

// Writes one output in the format of `--format`.
class Formatter {
 public:
  // `format` is `jsonl`, `json` or `table`. `file` must outlive the result.
  static std::unique_ptr<Formatter> For(absl::string_view format, OutputFile& file);

  virtual ~Formatter() = default;

  // Takes whole records as JSON Lines.
  virtual absl::Status Add(absl::string_view lines) = 0;
  virtual absl::Status End() { return absl::OkStatus(); }
};

}  // namespace sluice
