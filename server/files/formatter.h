#pragma once

#include <memory>

#include "absl/status/status.h"
#include "codec/batch.h"
#include "files/output_file.h"

namespace sluice {

// Writes the batches of one output to a file.
class Formatter {
 public:
  // `file` must outlive the result.
  static std::unique_ptr<Formatter> For(v1::FileFormat format, OutputFile& file);

  virtual ~Formatter() = default;

  // It has whole records, in the format's encoding. For messages, that may be `documents` too, and
  // each piece of the content has whole ones.
  virtual absl::Status Add(const Batch& batch) = 0;
  virtual absl::Status End() { return absl::OkStatus(); }
};

}  // namespace sluice
