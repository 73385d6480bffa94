#include "files/output_file.h"
#include "base/limits.h"
#include "base/status_macros.h"

#include <fcntl.h>
#include <unistd.h>
#include <algorithm>

namespace sluice {

absl::Status OutputFile::Write(absl::string_view bytes) {
  if (packing_ == nullptr || bytes.empty()) return WriteAsIs(bytes);
  return packing_->Add(bytes, [this](const std::string& packed) { return WriteAsIs(packed); });
}

absl::Status OutputFile::End() {
  if (packing_ != nullptr) {
    RETURN_IF_ERROR(
        packing_->Add("", [this](const std::string& packed) { return WriteAsIs(packed); }));
  }
  if (reserved_ > size_ && ftruncate(descriptor(), static_cast<off_t>(size_)) != 0)
    return FileTrouble(ProblemKind::kInput, "write", name_);
  return absl::OkStatus();
}

// It makes writing a third quicker on ext4, and does no harm where it fails. But ext4 would no
// longer write a file's bytes before it replaces another.
void OutputFile::ReserveAhead(size_t bytes) {
  if (size_ < kMiB || size_ + bytes <= reserved_ || whole_ == nullptr || whole_->replaced()) return;
  const uint64_t more = bytes + std::min<uint64_t>(size_ / 2, 16 * kMiB);
  fallocate(descriptor(), FALLOC_FL_KEEP_SIZE, static_cast<off_t>(size_), static_cast<off_t>(more));
  reserved_ = size_ + more;
}

absl::Status OutputFile::WriteAsIs(absl::string_view bytes) {
  ReserveAhead(bytes.size());
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor(), bytes.data(), bytes.size()));
    if (count < 0) return FileTrouble(ProblemKind::kInput, "write", name_);
    bytes.remove_prefix(count);
    size_ += count;
  }
  return absl::OkStatus();
}

absl::Status OutputFile::StatusOf(std::error_code error) const {
  return error ? FileTrouble(ProblemKind::kInput, "write", name_, error.value()) : absl::OkStatus();
}

absl::Status OutputFile::Sync() {
  return whole_ == nullptr ? absl::OkStatus() : StatusOf(whole_->Sync());
}

absl::Status OutputFile::Commit() {
  return whole_ == nullptr ? absl::OkStatus() : StatusOf(whole_->Commit());
}

}  // namespace sluice
