// Users' files. A path of `-` is standard input or output.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/bytes.h"
#include "base/limits.h"
#include "files/output_file.h"

namespace sluice {

// Keeps a standard stream that is closed from giving its number to the next file or socket. It
// still can't be read or written.
void ReserveStandardStreams();

class InputFile {
 public:
  static absl::StatusOr<std::unique_ptr<InputFile>> Open(const std::string& path);
  // Fails as Open() would, without opening it: a pipe may have only one reader.
  static absl::Status Check(const std::string& path);
  // Whether it is a regular file, all of which can be read by its size.
  static bool CanBeReadInPlace(const std::string& path);

  // Whether Read() would return without waiting, or comes to within that time.
  bool Ready(int milliseconds) const;
  // What there is, up to `most` bytes. Empty at the end.
  absl::StatusOr<SharedBytes> Read(size_t most);

 private:
  InputFile(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}

  std::string path_;
  FileDescriptor descriptor_;
};

// The first `most` bytes of a file.
absl::StatusOr<std::string> ReadFile(const std::string& path, size_t most = SIZE_MAX);

// All of a file, unpacked if its name says that it is compressed. What is unpacked must fit
// --call-memory.
absl::StatusOr<std::string> ReadUnpacked(const std::string& path, const Limits& limits);

// If it is new and `is_private`, only its owner can read it.
absl::StatusOr<std::unique_ptr<OutputFile>> OpenOutputFile(const std::string& path,
                                                           bool is_private = false);

// Keeps other runs from a file while it lives. The file may not exist yet, and gets replaced, so
// the lock is on a byte of its folder, which leaves nothing behind. Meanwhile the process must not
// close another descriptor of that folder, which would end the lock.
class FileLock {
 public:
  // Fails at once if another run has it. `target` is a real path.
  static absl::StatusOr<std::unique_ptr<FileLock>> Take(const std::string& target);
  ~FileLock();

 private:
  FileLock() = default;

  int folder_ = -1;
  int file_ = -1;
};

}  // namespace sluice
