#include "store/group_cache.h"

#include <algorithm>
#include <optional>

#include "base/status_macros.h"

namespace sluice {

// On disk a group is its note as a part, and then what Group::Save() wrote.
absl::StatusOr<Group> GroupCache::Add(const Wanted& wanted, Arrival on_arrival) {
  std::optional<absl::string_view> spilled;
  if (!disk_.empty()) {
    ASSIGN_OR_RETURN(spilled, disk_.Find(wanted.key, buffer_));
  }
  const char* at = spilled.value_or("").data();
  const absl::string_view note = spilled ? ReadPart(at) : "";
  const Group group =
      spilled ? Group::Load(at, 0, 0, heap_) : Group::New("", wanted.key, 0, 0, heap_);
  slots_.FindOrAdd(wanted, [&] { return Slot{wanted.hash(), group.data()}; });
  on_arrival(group, note);
  return group;
}

bool GroupCache::ShouldSpill(size_t bytes) {
  checked_bytes_ = bytes;
  // A few small groups would be back at once.
  constexpr size_t kLeastBytes = 8 * kKiB;
  return slots_.size() > 0 && bytes >= std::min(kLeastBytes, resources_.limits.call_memory) &&
         resources_.budget.ShouldSpill(bytes);
}

absl::Status GroupCache::Spill(NoteWriter write_note) {
  Buffer note;
  for (const Slot& slot : slots_) {
    const Group group(slot.group, heap_);
    note.Clear();
    write_note(group, note);
    buffer_.Clear();
    buffer_.AppendPart(note.view());
    group.Save(buffer_);
    RETURN_IF_ERROR(disk_.Put(KeyOf(group), buffer_.view()));
  }
  slots_ = {};
  heap_.Clear();
  checked_bytes_ = 0;
  return disk_.Commit();
}

}  // namespace sluice
