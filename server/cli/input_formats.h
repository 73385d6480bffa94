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
  // `format` is `json`, `csv`, `message` or `messages`. `origin` is what messages call the file.
  // `limits` must outlive the result.
  static std::unique_ptr<Packer> For(absl::string_view format, std::string origin,
                                     const Limits& limits);

  virtual ~Packer() = default;

  // Sets the batch's content. An empty `piece` ends the file.
  virtual absl::Status Pack(std::string piece, v1::Batch& batch) = 0;
};

// `input_format` is the flag, which may be empty. It overrides the name of an input's file, but not
// that of a table's.
std::string FormatOfInput(const std::string& path, const std::string& input_format);
std::string FormatOfTable(const std::string& path, const std::string& input_format);

}  // namespace sluice
