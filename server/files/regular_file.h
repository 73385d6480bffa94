#pragma once

#include <sys/stat.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/statusor.h"
#include "base/bytes.h"
#include "files/descriptor.h"

namespace sluice {

// What tells a file from all others, by whatever name it is reached.
using FileIdentity = std::pair<dev_t, ino_t>;

// An input that is read up to the size that it had at its opening. It isn't mapped, since another
// process could then change bytes that have been validated, or cut them away. Thread-safe.
class RegularFile {
 public:
  // Null unless `descriptor` is open, and that of a regular file. `path` is for messages.
  static std::shared_ptr<const RegularFile> Of(FileDescriptor descriptor, std::string path);

  RegularFile(FileDescriptor descriptor, std::string path, const struct stat& facts)
      : descriptor_(std::move(descriptor)),
        path_(std::move(path)),
        size_(facts.st_size),
        identity_(facts.st_dev, facts.st_ino) {}

  uint64_t size() const { return size_; }
  FileIdentity identity() const { return identity_; }

  // It fails if the file no longer has those bytes.
  absl::StatusOr<SharedBytes> Read(uint64_t offset, size_t size) const;

 private:
  const FileDescriptor descriptor_;
  const std::string path_;
  const uint64_t size_;
  const FileIdentity identity_;
};

}  // namespace sluice
