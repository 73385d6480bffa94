#pragma once

#include <cstddef>
#include <memory>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "base/limits.h"
#include "codec/compression.h"

namespace sluice::mesh {

// Unpacks the gzip in one body, up to --max-record in all.
class Gunzip {
 public:
  explicit Gunzip(const Limits& limits) : limits_(limits) {}

  // Appends what the next piece holds. If it `is_last`, it must end a file; another may follow.
  absl::Status Add(absl::string_view piece, bool is_last, Buffer& out);

 private:
  const Limits& limits_;
  const std::unique_ptr<CompressionStream> stream_ = CompressionStream::Unpacking("body.gz");
  size_t unpacked_ = 0;
};

}  // namespace sluice::mesh
