#include "files/regular_file.h"

#include "base/buffer.h"

namespace sluice {

std::shared_ptr<const RegularFile> RegularFile::Of(FileDescriptor descriptor, std::string path) {
  struct stat facts{};
  if (fstat(descriptor.number(), &facts) != 0 || !S_ISREG(facts.st_mode)) return nullptr;
  return std::make_shared<RegularFile>(std::move(descriptor), std::move(path), facts);
}

absl::StatusOr<SharedBytes> RegularFile::Read(uint64_t offset, size_t size) const {
  Buffer bytes;
  while (bytes.size() < size) {
    const size_t left = size - bytes.size();
    char* const room = bytes.Reserve(left);
    const ssize_t count = TEMP_FAILURE_RETRY(
        pread(descriptor_.number(), room, left, static_cast<off_t>(offset + bytes.size())));
    if (count < 0) return FileTrouble(ProblemKind::kInput, "read", path_);
    if (count == 0) {
      return Failure(ProblemKind::kInput,
                     absl::StrCat(Printable(path_), " became shorter while it was being read"));
    }
    bytes.Commit(room + count);
  }
  return bytes.Share();
}

}  // namespace sluice
