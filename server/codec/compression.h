// Files that are compressed with gzip or zstd.
#pragma once

#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "codec/file_name.h"

namespace sluice {

// Packs or unpacks one file. What comes out is handed on in pieces of bounded size, so however
// much that is, it meets the usual limits before it takes more memory.
class CompressionStream {
 public:
  // Gets pieces that are not empty.
  using Taker = absl::FunctionRef<absl::Status(std::string)>;

  // Both are null unless the file's name says that it is compressed.
  static std::unique_ptr<CompressionStream> Unpacking(const std::string& path);
  static std::unique_ptr<CompressionStream> Packing(const std::string& path);

  virtual ~CompressionStream() = default;

  // An empty `piece` ends the file.
  absl::Status Add(absl::string_view piece, Taker take);

 protected:
  // What one call of the library did.
  struct Progress {
    size_t written = 0;
    // The file may end here.
    bool is_complete = false;
    const char* error = nullptr;
  };

 private:
  // Takes from the front of `rest`, and writes to the start of `room`.
  virtual Progress Step(absl::string_view& rest, std::string& room, bool is_last) = 0;

  // "can't unpack a.gz"
  std::string complaint_;
  bool is_complete_ = false;
};

}  // namespace sluice
