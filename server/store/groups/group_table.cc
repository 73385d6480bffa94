#include "store/groups/group_table.h"

#include "base/status_macros.h"

namespace sluice {

Group GroupTable::Add(absl::string_view key, absl::string_view label, uint64_t morsel,
                      int64_t position) {
  if (runs_.empty() || runs_.back().morsel != morsel) runs_.push_back({morsel, groups_.size()});
  const Group group = Group::New(key, label, morsel, position, heap_);
  groups_.push_back(group.data());
  return group;
}

absl::Status GroupTable::ConsiderSpilling() {
  checked_bytes_ = heap_.bytes();
  const bool is_due = IsWorthSpilling(heap_.bytes() + slots_.bytes(), spilled_.resources());
  return is_due ? Spill() : absl::OkStatus();
}

// A group becomes an entry for its state, whose payload is a serial number as a varint and then
// what Group::Save() wrote, and one for each member. Their keys end with a Suffix.
absl::Status GroupTable::Spill() {
  slots_ = {};
  Buffer key;
  Buffer payload;
  for (char* data : groups_) {
    const Group group(data, heap_);
    key.Clear();
    key.Append(group.key());
    key.Append(kState);
    payload.Clear();
    payload.AppendVarint(serial_++);
    group.Save(payload);
    RETURN_IF_ERROR(spilled_.Add({key.view(), payload.view(), group.morsel(), group.position()}));
    key.data()[key.size() - 1] = kMember;
    RETURN_IF_ERROR(group.ForEachMember([&](absl::string_view bytes, uint64_t morsel) {
      return spilled_.Add({key.view(), bytes, morsel});
    }));
  }
  Clear();
  return absl::OkStatus();
}

void GroupTable::Clear() {
  constexpr size_t kFew = 64;
  slots_.Clear();
  heap_.Clear();
  recent_.Clear();
  if (groups_.size() > kFew) {
    groups_ = Vector<char*>();
    runs_ = Vector<Run>();
  }
  groups_.clear();
  runs_.clear();
  checked_bytes_ = 0;
}

}  // namespace sluice
