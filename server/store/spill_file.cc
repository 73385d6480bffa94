#include "store/spill_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"

namespace sluice {
namespace {

constexpr size_t kBufferBytes = 128 * kKiB;

}  // namespace

SpillFile::~SpillFile() {
  if (descriptor_ >= 0) close(descriptor_);
  resources_.disk.Release(written_);
}

absl::Status SpillFile::Append(absl::string_view bytes) {
  if (buffer_.size() + bytes.size() > kBufferBytes) {
    RETURN_IF_ERROR(Write(buffer_.view()));
    buffer_.Clear();
  }
  if (bytes.size() > kBufferBytes) return Write(bytes);
  buffer_.Append(bytes);
  return absl::OkStatus();
}

absl::Status SpillFile::Flush() {
  RETURN_IF_ERROR(Write(buffer_.view()));
  buffer_ = {};
  return absl::OkStatus();
}

absl::Status SpillFile::Read(uint64_t offset, size_t size, char* out) const {
  for (size_t done = 0; done < size;) {
    const ssize_t count =
        pread(descriptor_, out + done, size - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return Trouble("read from", count == 0 ? EIO : errno);
    done += count;
  }
  return absl::OkStatus();
}

absl::Status SpillFile::Open() {
  folder_ = resources_.limits.spill_dir;
  if (folder_.empty()) {
    const char* temporary = secure_getenv("TMPDIR");
    folder_ = temporary != nullptr && *temporary != '\0' ? temporary : P_tmpdir;
  }
  // Not O_TMPFILE, which some containers' file systems lack.
  std::string path = folder_ + "/sluice-XXXXXX";
  descriptor_ = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor_ < 0 || unlink(path.c_str()) != 0) return Trouble("write to", errno);
  return absl::OkStatus();
}

absl::Status SpillFile::WriteAt(uint64_t offset, absl::string_view bytes) {
  if (bytes.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(resources_.cancellation.Check());
  if (descriptor_ < 0) RETURN_IF_ERROR(Open());
  const uint64_t end = std::max(written_, offset + bytes.size());
  if (!resources_.disk.TryTake(end - written_)) {
    return Failure(ProblemKind::kLimit, absl::StrCat("spilling needs more than --spill-limit (",
                                                     FormatSize(resources_.disk.limit()), ")"));
  }
  written_ = end;
  resources_.budget.CountSpill(bytes.size());
  while (!bytes.empty()) {
    const ssize_t count =
        pwrite(descriptor_, bytes.data(), bytes.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return Trouble("write to", errno);
    bytes.remove_prefix(count);
    offset += count;
  }
  return absl::OkStatus();
}

absl::Status SpillFile::Trouble(absl::string_view verb, int error) const {
  return Failure(ProblemKind::kLimit,
                 absl::StrCat("can't ", verb, " --spill-dir (", Printable(folder_),
                              "): ", std::generic_category().message(error)));
}

absl::Status CheckSpillFolder(const Limits& limits) {
  const std::string& folder = limits.spill_dir;
  if (folder.empty() || access(folder.c_str(), W_OK | X_OK) == 0) return absl::OkStatus();
  return absl::InvalidArgumentError(
      absl::StrCat("--spill-dir (", Printable(folder), ") is no folder that can be written"));
}

}  // namespace sluice
