#pragma once

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "cli/files.h"
#include "sluice/v1/record.pb.h"

namespace sluice {

// Writes one output in the format of `--format`.
class Formatter {
 public:
  // `format` is `jsonl`, `json`, `csv`, `table` or `messages`. `file` must outlive the result.
  static std::unique_ptr<Formatter> For(absl::string_view format, OutputFile& file);

  virtual ~Formatter() = default;

  // Takes whole records: `json`, unless the format is `csv` or `messages`.
  virtual absl::Status Add(const v1::Batch& batch) = 0;
  virtual absl::Status End() { return absl::OkStatus(); }
};

// The format of the output `name`, which is empty for the main one. `format` is the flag, which may
// be empty.
std::string FormatOfOutput(const std::string& name, const std::string& path,
                           const std::string& format);

// Fails if the name of a file promises something else than `format`, which would be written to it.
// If the user `has_chosen` the format, only its compression counts.
absl::Status CheckNameOfOutput(const std::string& path, const std::string& format, bool has_chosen);

}  // namespace sluice
