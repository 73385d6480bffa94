#include "store/record_store.h"

#include <algorithm>
#include <array>
#include <utility>

#include "base/status_macros.h"

namespace sluice {

absl::Status RecordStore::Add(absl::string_view bytes) {
  return AddAll(bytes, std::array{bytes.size()});
}

absl::Status RecordStore::AddAll(absl::string_view bytes, std::span<const size_t> ends) {
  const Budget::Scope scope(budget_);
  if (is_full_) {
    for (const size_t end : ends) file_ends_.push_back(file_.size() + end);
    return file_.Append(bytes);
  }
  if (arena_ == nullptr) arena_ = std::make_unique<Arena>();
  const size_t before = arena_->bytes();
  const char* const copy = arena_->Copy(bytes).data();
  for (size_t begin = 0; const size_t end : ends)
    in_memory_.push_back(copy + std::exchange(begin, end));
  is_full_ = arena_->bytes() != before && !budget_.HasRoomToPin();
  return absl::OkStatus();
}

absl::StatusOr<const char*> RecordStore::Read(size_t index, Arena& arena) const {
  ASSIGN_OR_RETURN(const std::span<const char* const> one, Read(index, index + 1, arena));
  return one.front();
}

absl::StatusOr<const char*> RecordStore::Read(size_t index, ReadAhead& ahead, Arena& arena) const {
  constexpr size_t kBytesAtOnce = 16 * kKiB;
  if (index < in_memory_.size()) return in_memory_[index];
  const uint64_t begin = FileOffset(index);
  const uint64_t end = FileOffset(index + 1);
  if (end - begin >= kBytesAtOnce) return Read(index, arena);
  if (begin < ahead.offset || end > ahead.offset + ahead.bytes.size()) {
    const size_t size = std::min<uint64_t>(kBytesAtOnce, file_.size() - begin);
    ahead.bytes.Clear();
    char* const bytes = ahead.bytes.Reserve(size);
    RETURN_IF_ERROR(file_.Read(begin, size, bytes));
    ahead.bytes.Commit(bytes + size);
    ahead.offset = begin;
  }
  return arena.Copy(ahead.bytes.view().substr(begin - ahead.offset, end - begin)).data();
}

absl::StatusOr<std::span<const char* const>> RecordStore::Read(size_t begin, size_t end,
                                                               Arena& arena) const {
  if (end <= in_memory_.size()) return std::span(in_memory_).subspan(begin, end - begin);
  const size_t first_on_disk = std::max(begin, in_memory_.size());
  const uint64_t offset = FileOffset(first_on_disk);
  char* bytes = arena.Allocate(FileOffset(end) - offset);
  RETURN_IF_ERROR(file_.Read(offset, FileOffset(end) - offset, bytes));
  auto* starts =
      reinterpret_cast<const char**>(arena.Allocate((end - begin) * sizeof(const char*)));
  for (size_t i = begin; i < end; ++i)
    starts[i - begin] = i < first_on_disk ? in_memory_[i] : bytes + (FileOffset(i) - offset);
  return std::span<const char* const>(starts, end - begin);
}

}  // namespace sluice
