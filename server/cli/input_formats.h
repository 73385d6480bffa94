#pragma once

#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/limits.h"
#include "sluice/v1/record.pb.h"

namespace sluice {

// Turns the pieces of one file, in the format of `--input-format`, into batches.
class Packer {
 public:
  // `format` is `json`, `message` or `messages`. `origin` is what messages call the file. `limits`
  // must outlive the result.
  static std::unique_ptr<Packer> For(absl::string_view format, std::string origin,
                                     const Limits& limits);

  virtual ~Packer() = default;

  // Sets the batch's content. An empty `piece` ends the file.
  virtual absl::Status Pack(std::string piece, v1::Batch& batch) = 0;
};

// A table's format is the input's, unless its file's name says otherwise.
std::string FormatOfTable(const std::string& path, const std::string& input_format);

}  // namespace sluice
