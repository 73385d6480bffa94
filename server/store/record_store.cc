#include "store/record_store.h"

#include "base/status_macros.h"

namespace sluice {

absl::Status RecordStore::Add(absl::string_view text) {
  if (full_) {
    RETURN_IF_ERROR(file_.Append(text));
    file_ends_.push_back(file_.size());
  } else {
    in_memory_.push_back(texts_.Copy(text));
  }
  if (!charge_.Set(texts_.bytes() + in_memory_.capacity() * sizeof(absl::string_view) +
                   file_ends_.capacity() * sizeof(uint64_t))) {
    return absl::OkStatus();
  }
  full_ = full_ || !budget_.HasRoomToPin();
  return budget_.Check();
}

absl::StatusOr<absl::string_view> RecordStore::Read(size_t index, Arena& arena) const {
  if (index < in_memory_.size()) return in_memory_[index];
  index -= in_memory_.size();
  const uint64_t begin = index == 0 ? 0 : file_ends_[index - 1];
  const size_t size = file_ends_[index] - begin;
  char* text = arena.Allocate(size);
  RETURN_IF_ERROR(file_.Read(begin, size, text));
  return absl::string_view(text, size);
}

}  // namespace sluice
