#include "store/page_store.h"

#include <algorithm>
#include <utility>

#include "base/status_macros.h"

namespace sluice {

// A ticket is varints: the size, and then the numbers of the pages.
absl::Status PageStore::Put(absl::string_view bytes, Buffer& ticket) {
  ticket.AppendVarint(bytes.size());
  for (size_t at = 0; at < bytes.size(); at += kPageBytes) {
    if (free_.empty()) free_.push_back(pages_++);
    in_memory_[free_.back()].Append(bytes.substr(at, kPageBytes));
    ticket.AppendVarint(free_.back());
    free_.pop_back();
  }
  // Once memory has been short, it is left to the stores that can make more of it.
  const bool is_due =
      file_.size() > 0 || IsWorthSpilling(in_memory_.size() * kPageBytes, resources_);
  return is_due ? Spill() : absl::OkStatus();
}

absl::Status PageStore::Spill() {
  for (const auto& [number, page] : std::exchange(in_memory_, {}))
    RETURN_IF_ERROR(file_.WriteAt(number * kPageBytes, page.view()));
  return absl::OkStatus();
}

absl::Status PageStore::Read(absl::string_view ticket, Buffer& bytes) const {
  const char* at = ticket.data();
  for (size_t left = ReadVarint(at); left > 0; left -= std::min(left, kPageBytes)) {
    const uint64_t number = ReadVarint(at);
    if (const auto page = in_memory_.find(number); page != in_memory_.end()) {
      bytes.Append(page->second.view());
      continue;
    }
    const size_t size = std::min(left, kPageBytes);
    char* const room = bytes.Reserve(size);
    RETURN_IF_ERROR(file_.Read(number * kPageBytes, size, room));
    bytes.Commit(room + size);
  }
  return absl::OkStatus();
}

void PageStore::Free(absl::string_view ticket) {
  const char* at = ticket.data();
  for (ReadVarint(at); at != ticket.end();) in_memory_.erase(free_.emplace_back(ReadVarint(at)));
}

}  // namespace sluice
