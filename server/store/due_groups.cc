#include "store/due_groups.h"

#include <endian.h>

#include <algorithm>
#include <tuple>
#include <utility>

#include "base/status_macros.h"

namespace sluice {
namespace {

constexpr auto kComesLater = [](const auto& a, const auto& b) {
  return std::tie(a.due, a.arrival) > std::tie(b.due, b.arrival);
};

constexpr uint64_t kDueSignBit = uint64_t{1} << 63;

Nanos DueOf(const SortEntry& shelved) {
  const auto [high, low] = LoadAt<DueBytes>(shelved.key.data());
  return Nanos{static_cast<int64_t>(be64toh(high) ^ kDueSignBit)} << 64 | be64toh(low);
}

absl::Status AddShelved(Nanos due, SortEntry entry, Buffer& key, SortedQueue& queue) {
  key.Clear();
  key.Append(BytesOf(BytesOfDue(due)));
  key.Append(entry.key);
  key.Append(BytesOf(htobe64(entry.morsel)));
  entry.key = key.view();
  return queue.Add(entry);
}

}  // namespace

DueBytes BytesOfDue(Nanos due) {
  return {htobe64(static_cast<uint64_t>(due >> 64) ^ kDueSignBit),
          htobe64(static_cast<uint64_t>(due))};
}

DueGroups::DueGroups(const GroupShape& shape, Grouper::Merger merge, Rescheduler reschedule,
                     Resources resources)
    : shape_(shape),
      merge_(std::move(merge)),
      reschedule_(std::move(reschedule)),
      resources_(std::move(resources)),
      heap_(std::make_unique<GroupHeap>(shape)),
      shelved_(resources_) {}

Group DueGroups::Add(absl::string_view key, absl::string_view label, Nanos due, uint64_t arrival,
                     int64_t position) {
  const Group group = Group::New(key, label, arrival, position, *heap_);
  Wait({due, arrival, group.data()});
  next_due_ = std::min(next_due_, due);
  return group;
}

absl::string_view DueGroups::KeyOf(Group group) const {
  return group.key().substr(0, group.key().size() - (reschedule_ ? kTagBytes : 0));
}

absl::StatusOr<Nanos> DueGroups::Rescheduled(absl::string_view key, Nanos due) const {
  return reschedule_ ? reschedule_(key, due) : due;
}

void DueGroups::Wait(const Waiting& waiting) {
  waiting_.push_back(waiting);
  std::ranges::push_heap(waiting_, kComesLater);
}

void DueGroups::FindNextDue() {
  next_due_ = std::min(waiting_.empty() ? kNever : waiting_.front().due,
                       shelved_.empty() ? kNever : DueOf(shelved_.front()));
}

absl::Status DueGroups::ConsiderSpilling() {
  checked_bytes_ = heap_->bytes();
  if (!IsWorthSpilling(heap_->bytes() + slots_.bytes(), resources_)) return absl::OkStatus();
  slots_ = {};
  RETURN_IF_ERROR(Shelve(waiting_));
  waiting_ = Vector<Waiting>();
  Compact();
  return shelved_.Commit();
}

absl::Status DueGroups::Shelve(std::span<const Waiting> groups) {
  GroupSpiller spiller;
  Buffer key;
  for (const Waiting& waiting : groups) {
    const Group group(waiting.group, *heap_);
    RETURN_IF_ERROR(spiller.Spill(group, KeyOf(group), serial_++, [&](const SortEntry& entry) {
      return AddShelved(waiting.due, entry, key, shelved_);
    }));
  }
  return absl::OkStatus();
}

absl::Status DueGroups::CloseSome(Nanos time, Visitor visit) {
  for (Vector<Waiting> ripe; next_due_ <= time; FindNextDue()) {
    RETURN_IF_ERROR(resources_.cancellation.Check());
    const Nanos due = next_due_;
    RETURN_IF_ERROR(TakeRipe(due, ripe));
    if ((!shelved_.empty() && DueOf(shelved_.front()) == due) || HaveEqualKeys(ripe)) {
      RETURN_IF_ERROR(Shelve(ripe));
      RETURN_IF_ERROR(VisitShelved(due, visit));
      continue;
    }
    for (const Waiting& waiting : ripe) {
      const Group group(waiting.group, *heap_);
      RETURN_IF_ERROR(
          visit(due, group, [&](Group::MemberVisitor each) { return group.ForEachMember(each); }));
    }
  }
  // So each byte is copied about once.
  constexpr size_t kWorthCompacting = 64 * kKiB;
  if (waiting_.empty() || heap_->bytes() > 2 * compacted_bytes_ + kWorthCompacting) Compact();
  return absl::OkStatus();
}

absl::Status DueGroups::TakeRipe(Nanos due, Vector<Waiting>& ripe) {
  ripe.clear();
  while (!waiting_.empty() && waiting_.front().due == due) {
    std::ranges::pop_heap(waiting_, kComesLater);
    Waiting first = waiting_.back();
    waiting_.pop_back();
    ASSIGN_OR_RETURN(first.due, Rescheduled(KeyOf({first.group, *heap_}), due));
    first.due == due ? ripe.push_back(first) : Wait(first);
  }
  return absl::OkStatus();
}

bool DueGroups::HaveEqualKeys(std::span<const Waiting> groups) const {
  if (!reschedule_ || groups.size() < 2) return false;
  Vector<absl::string_view> keys;
  for (const Waiting& waiting : groups) keys.push_back(KeyOf({waiting.group, *heap_}));
  std::ranges::sort(keys);
  return std::ranges::adjacent_find(keys) != keys.end();
}

absl::Status DueGroups::VisitShelved(Nanos due, Visitor visit) {
  RETURN_IF_ERROR(shelved_.Commit());
  Resources serial = resources_;
  serial.parallel = {};
  Grouper fragments(shape_, merge_, /*lanes=*/1, serial);
  Buffer key;
  while (!shelved_.empty() && DueOf(shelved_.front()) == due) {
    SortEntry entry = shelved_.front();
    entry.key.remove_prefix(sizeof(DueBytes));
    entry.key.remove_suffix(sizeof entry.morsel);
    ASSIGN_OR_RETURN(const Nanos later,
                     Rescheduled(entry.key.substr(0, entry.key.size() - 1), due));
    RETURN_IF_ERROR(later == due ? fragments.table(0).spilled().Add(entry)
                                 : AddShelved(later, entry, key, shelved_));
    RETURN_IF_ERROR(shelved_.Pop());
  }
  RETURN_IF_ERROR(shelved_.Commit());
  return fragments.Drain(
      [&](Group group, Grouper::Members members) { return visit(due, group, members); });
}

void DueGroups::Compact() {
  const std::unique_ptr<GroupHeap> old = std::exchange(heap_, std::make_unique<GroupHeap>(shape_));
  slots_ = {};
  for (Waiting& waiting : waiting_) {
    const Group group(waiting.group, *old);
    waiting.group = FindOrAdd(group.key(), [&] { return group.CopyTo(*heap_); }).data();
  }
  checked_bytes_ = compacted_bytes_ = heap_->bytes();
}

}  // namespace sluice
