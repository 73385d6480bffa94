// Users' files. A path of `-` is standard input or output.
#pragma once

#include <cstddef>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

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

// A regular file appears whole at Commit(), or not at all. A device or a pipe is written in place.
class OutputFile {
 public:
  static absl::StatusOr<std::unique_ptr<OutputFile>> Open(const std::string& path);
  ~OutputFile();

  // The real path of the file that Commit() replaces, or "".
  const std::string& target() const { return target_; }

  absl::Status Write(absl::string_view bytes);
  absl::Status Commit();

 private:
  explicit OutputFile(std::string path) : path_(std::move(path)) {}

  std::string path_;
  std::string target_;
  std::string temporary_;
  int descriptor_ = -1;
};

}  // namespace sluice
