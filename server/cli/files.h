// Users' files. A path of `-` is standard input or output.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/limits.h"
#include "codec/compression.h"

namespace sluice {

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
  static absl::StatusOr<std::unique_ptr<OutputFile>> Open(const std::string& path);
  ~OutputFile();

  // The real path of the file that Commit() replaces, or "".
  const std::string& target() const { return target_; }

  absl::Status Write(absl::string_view bytes);
  // Comes after the last Write(), and before Commit().
  absl::Status End();
  // Has the disk keep what was written, also through a crash. It follows End().
  // Commit() then does the same for the file's name.
  absl::Status Sync();
  absl::Status Commit();

 private:
  explicit OutputFile(std::string path) : path_(std::move(path)) {}

  absl::Status WriteAsIs(absl::string_view bytes);

  std::string path_;
  // Null unless it is compressed.
  std::unique_ptr<CompressionStream> packing_ = CompressionStream::Packing(path_);
  std::string target_;
  std::string temporary_;
  int descriptor_ = -1;
  bool is_synced_ = false;
};

// Keeps other runs from a file while it lives. The file itself gets replaced, so what is locked is
// a hidden one beside it.
class FileLock {
 public:
  // Fails at once if another run has it. `target` is a real path.
  static absl::StatusOr<std::unique_ptr<FileLock>> Take(const std::string& target);
  ~FileLock();

 private:
  FileLock(std::string path, int descriptor) : path_(std::move(path)), descriptor_(descriptor) {}

  std::string path_;
  int descriptor_;
};

}  // namespace sluice
