#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "base/buffer.h"
#include "store/resources.h"

namespace sluice {

// Bytes on disk, in a file that never has a name, so that nothing outlives the process. The file is
// made when the first bytes are written out.
class SpillFile {
 public:
  explicit SpillFile(Resources resources) : resources_(std::move(resources)) {}
  SpillFile(const SpillFile&) = delete;
  SpillFile& operator=(const SpillFile&) = delete;
  ~SpillFile();

  // All that was appended.
  uint64_t size() const { return written_ + buffer_.size(); }

  absl::Status Append(absl::string_view bytes);
  // Makes all that was appended readable.
  absl::Status Flush();

  // In place of those two, for a file whose room is used again.
  absl::Status WriteAt(uint64_t offset, absl::string_view bytes);

  // Thread-safe.
  absl::Status Read(uint64_t offset, size_t size, char* out) const;

 private:
  absl::Status Open();
  absl::Status Write(absl::string_view bytes) { return WriteAt(written_, bytes); }
  absl::Status Trouble(absl::string_view verb, int error) const;

  Resources resources_;
  std::string folder_;
  int descriptor_ = -1;
  uint64_t written_ = 0;
  Buffer buffer_;
};

// Gives kInvalidArgument if --spill-dir is wrong.
absl::Status CheckSpillFolder(const Limits& limits);

}  // namespace sluice
