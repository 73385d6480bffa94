#include "store/groups/group_cache.h"

#include <optional>
#include <string>

#include "base/status_macros.h"
#include "store/sorted_reader.h"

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
      spilled ? Group::Load(at, 0, 0, *heap_) : Group::New("", wanted.key, 0, 0, *heap_);
  slots_.FindOrAdd(wanted, [&] { return Slot{wanted.hash(), group.data()}; });
  on_arrival(group, note);
  return group;
}

bool GroupCache::ShouldSpill(size_t bytes) {
  checked_bytes_ = bytes;
  return slots_.size() > 0 && IsWorthSpilling(bytes, resources_);
}

absl::Status GroupCache::SweepOrSpill() {
  // So each group is copied about once. On disk there may be an older group with the same key,
  // which an expired one must go on hiding.
  constexpr size_t kWorthSweeping = 64 * kKiB;
  if (has_expired_ && disk_.empty() && bytes() > 2 * swept_bytes_ + kWorthSweeping) Sweep();
  return ShouldSpill(bytes()) ? Spill([](Group /*group*/, Buffer& /*note*/) {}) : absl::OkStatus();
}

void GroupCache::ForgetRecent() {
  recent_ = Vector<Recent>();
  finds_ = 0;
}

void GroupCache::Sweep() {
  ForgetRecent();
  const std::unique_ptr<GroupHeap> old = std::exchange(heap_, std::make_unique<GroupHeap>(shape_));
  for (const Slot& slot : std::exchange(slots_, {})) {
    const Group group(slot.group, *old);
    if (has_expired_(group)) continue;
    slots_.FindOrAdd(Wanted{slot.hash(), KeyOf(group), *heap_},
                     [&] { return Slot{slot.hash(), group.CopyTo(*heap_).data()}; });
  }
  swept_bytes_ = bytes();
}

absl::Status GroupCache::Spill(NoteWriter write_note) {
  Buffer note;
  for (const Slot& slot : slots_) {
    const Group group(slot.group, *heap_);
    note.Clear();
    write_note(group, note);
    buffer_.Clear();
    buffer_.AppendPart(note.view());
    group.Save(buffer_);
    RETURN_IF_ERROR(disk_.Put(KeyOf(group), buffer_.view()));
  }
  Clear();
  if (!has_expired_) return disk_.Commit();
  GroupHeap scratch(shape_);
  return disk_.Commit([&](absl::string_view spilled) {
    const char* at = spilled.data();
    ReadPart(at);
    scratch.Clear();
    return has_expired_(Group::Load(at, 0, 0, scratch));
  });
}

bool GroupCache::Clear() {
  ForgetRecent();
  slots_ = {};
  heap_->Clear();
  checked_bytes_ = 0;
  return disk_.empty();
}

absl::Status GroupCache::ForEachKey(absl::FunctionRef<absl::Status(absl::string_view)> visit) {
  Sorter keys(resources_);
  for (const Slot& slot : slots_) RETURN_IF_ERROR(keys.Add({KeyOf({slot.group, *heap_})}));
  RETURN_IF_ERROR(disk_.ForEachKey([&](absl::string_view key) { return keys.Add({key}); }));
  std::optional<std::string> last;
  return Drain(keys, [&](const SortEntry& entry) {
    if (last == entry.key) return absl::OkStatus();
    if (!last) last.emplace();
    last->assign(entry.key.data(), entry.key.size());
    return visit(entry.key);
  });
}

absl::Status GroupCache::ForEach(absl::FunctionRef<absl::Status(Group)> visit) {
  return ForEachKey([&](absl::string_view key) {
    RETURN_IF_ERROR(MakeRoom());
    ASSIGN_OR_RETURN(const Group group, FindOrAdd(key));
    return has_expired_ && has_expired_(group) ? absl::OkStatus() : visit(group);
  });
}

absl::Status GroupCache::ForEachInAnyOrder(absl::FunctionRef<absl::Status(Group)> visit) {
  if (!disk_.empty()) return ForEach(visit);
  for (const Slot& slot : slots_) {
    const Group group(slot.group, *heap_);
    if (!has_expired_ || !has_expired_(group)) RETURN_IF_ERROR(visit(group));
  }
  return absl::OkStatus();
}

}  // namespace sluice
