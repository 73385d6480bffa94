#include "files/output_file.h"

#include <unistd.h>

namespace sluice {

absl::Status OutputFile::Write(absl::string_view bytes) {
  if (packing_ == nullptr || bytes.empty()) return WriteAsIs(bytes);
  return packing_->Add(bytes, [this](const std::string& packed) { return WriteAsIs(packed); });
}

absl::Status OutputFile::End() {
  if (packing_ == nullptr) return absl::OkStatus();
  return packing_->Add("", [this](const std::string& packed) { return WriteAsIs(packed); });
}

absl::Status OutputFile::WriteAsIs(absl::string_view bytes) {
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
