#include "store/group_table.h"

#include "base/prefetch.h"
#include "base/status_macros.h"

namespace sluice {

Group GroupTable::Add(absl::string_view key, absl::string_view label, uint64_t morsel,
                      int64_t position) {
  if (runs_.empty() || runs_.back().morsel != morsel) runs_.push_back({morsel, groups_.size()});
  const Group group = Group::New(key, label, morsel, position, heap_);
  groups_.push_back(group.data());
  return group;
}

void GroupTable::PrefetchGroup(size_t hash) const {
  const Slot* slot = slots_.Find(AnyKey{hash});
  if (slot == nullptr) return;
  Prefetch(slot->group);
  Prefetch(slot->group + 64);
}

absl::Status GroupTable::ConsiderSpilling() {
  checked_bytes_ = heap_.bytes();
  const bool is_due = IsWorthSpilling(heap_.bytes() + slots_.bytes(), spilled_.resources());
  return is_due ? Spill() : absl::OkStatus();
}

absl::Status GroupTable::Spill() {
  slots_ = {};
  GroupSpiller spiller;
  for (char* data : groups_) {
    const Group group(data, heap_);
    RETURN_IF_ERROR(spiller.Spill(group, group.key(), serial_++,
                                  [this](const SortEntry& entry) { return spilled_.Add(entry); }));
  }
  Clear();
  return absl::OkStatus();
}

void GroupTable::Clear() {
  constexpr size_t kFew = 64;
  slots_ = {};
  heap_.Clear();
  if (groups_.size() > kFew) {
    groups_ = Vector<char*>();
    runs_ = Vector<Run>();
  }
  groups_.clear();
  runs_.clear();
  checked_bytes_ = 0;
}

absl::Status GroupSpiller::Spill(Group group, absl::string_view key, uint64_t serial,
                                 absl::FunctionRef<absl::Status(const SortEntry&)> add) {
  key_.Clear();
  key_.Append(key);
  key_.Append(GroupTable::kState);
  payload_.Clear();
  payload_.AppendVarint(serial);
  group.Save(payload_);
  RETURN_IF_ERROR(add({key_.view(), payload_.view(), group.morsel(), group.position()}));
  key_.data()[key_.size() - 1] = GroupTable::kMember;
  return group.ForEachMember(
      [&](absl::string_view bytes, uint64_t morsel) { return add({key_.view(), bytes, morsel}); });
}

}  // namespace sluice
