// Users' files. A path of `-` is standard input or output.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/limits.h"
#include "cli/whole_file.h"
#include "codec/compression.h"

namespace sluice {

// Keeps a standard stream that is closed from giving its number to the next file or socket. It
// still can't be read or written.
void ReserveStandardStreams();

class InputFile {
 public:
  static absl::StatusOr<std::unique_ptr<InputFile>> Open(const std::string& path);
  // Fails as Open() would, without opening it: a pipe may have only one reader.
  static absl::Status Check(const std::string& path);
  ~InputFile();

  // Whether Read() would return without waiting, or comes to within a short while.
  bool Ready() const;
  // What there is, up to `most` bytes. Empty at the end.
  absl::StatusOr<std::string> Read(size_t most);

 private:
  InputFile(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}

  std::string path_;
  int descriptor_;
};

// The first `most` bytes of a file.
absl::StatusOr<std::string> ReadFile(const std::string& path, size_t most = SIZE_MAX);

// All of a file, unpacked if its name says that it is compressed. What is unpacked must fit
// --call-memory.
absl::StatusOr<std::string> ReadUnpacked(const std::string& path, const Limits& limits);

// A regular file appears whole at Commit(), or not at all. A device or a pipe is written in place.
// It is compressed if its name says so.
class OutputFile {
 public:
  // If it is new and `is_private`, only its owner can read it.
  static absl::StatusOr<std::unique_ptr<OutputFile>> Open(const std::string& path,
                                                          bool is_private = false);
  ~OutputFile();

  // What messages call it.
  const std::string& name() const { return path_; }
  // The real path of the file that Commit() replaces, or "".
  std::string target() const { return whole_ == nullptr ? "" : whole_->target().string(); }
  int descriptor() const { return whole_ == nullptr ? in_place_ : whole_->descriptor(); }

  absl::Status Write(absl::string_view bytes);
  // Comes after the last Write(), and before Commit().
  absl::Status End();
  // As WholeFile's. It follows End().
  absl::Status Sync();
  absl::Status Commit();

 private:
  explicit OutputFile(std::string path) : path_(std::move(path)) {}

  absl::Status WriteAsIs(absl::string_view bytes);
  absl::Status StatusOf(std::error_code error) const;

  std::string path_;
  // Null unless it is compressed.
  std::unique_ptr<CompressionStream> packing_ = CompressionStream::Packing(path_);
  // It has one of these.
  std::unique_ptr<WholeFile> whole_;
  int in_place_ = -1;
};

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
