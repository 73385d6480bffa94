#include "store/dictionary.h"

#include "base/prefetch.h"
#include "base/status_macros.h"

namespace sluice {

absl::Status Dictionary::Add(absl::string_view key, absl::string_view bytes) {
  if (is_full_) return disk_.Put(key, bytes);
  const size_t before = entries_.bytes();
  char* const entry = entries_.Allocate(key.size() + bytes.size() + 2 * kMaxVarintBytes);
  CopyBytes(bytes, WriteVarint(bytes.size(), CopyBytes(key, WriteVarint(key.size(), entry))));
  const Wanted wanted(key);
  slots_.FindOrAdd(wanted, [&] { return Slot{wanted.hash(), entry}; });
  is_full_ = entries_.bytes() != before && budget_.ShouldSpill(entries_.bytes() + slots_.bytes());
  return absl::OkStatus();
}

absl::StatusOr<absl::string_view> Dictionary::At(absl::string_view key, Buffer& buffer) const {
  if (const Slot* slot = slots_.Find(Wanted(key))) {
    const char* at = slot->entry;
    ReadPart(at);
    return ReadPart(at);
  }
  ASSIGN_OR_RETURN(const auto bytes, disk_.Find(key, buffer));
  if (!bytes) return absl::InternalError("a key was lost, which is a fault in Sluice");
  return *bytes;
}

void Dictionary::PrefetchEntry(absl::string_view key) const {
  if (const Slot* slot = slots_.Find(Wanted(key, /*by_hash_alone=*/true))) Prefetch(slot->entry);
}

}  // namespace sluice
