#include "store/groups/due_groups.h"

#include <endian.h>

#include <algorithm>
#include <cstring>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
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

absl::string_view GroupKeyOf(const SortEntry& shelved) {
  return shelved.key.substr(sizeof(DueBytes),
                            shelved.key.size() - sizeof(DueBytes) - sizeof(uint64_t));
}

}  // namespace

DueBytes BytesOfDue(Nanos due) {
  return {htobe64(static_cast<uint64_t>(due >> 64) ^ kDueSignBit),
          htobe64(static_cast<uint64_t>(due))};
}

DueGroups::DueGroups(const GroupShape& shape, Grouper::Merger merge,
                     std::optional<Rescheduler> rescheduler, Resources resources)
    : shape_(shape),
      merge_(std::move(merge)),
      rescheduler_(std::move(rescheduler)),
      resources_(std::move(resources)),
      heap_(std::make_unique<GroupHeap>(shape)),
      fragments_(shape, merge_, resources_),
      shelved_(resources_) {}

Group DueGroups::Add(absl::string_view key, absl::string_view label, Nanos due, uint64_t arrival,
                     int64_t position) {
  const Group group = Group::New(key, label, arrival, position, *heap_);
  Wait({due, arrival, group.data()});
  next_due_ = std::min(next_due_, due);
  return group;
}

absl::string_view DueGroups::KeyOf(Group group) const {
  return group.key().substr(0, group.key().size() - (rescheduler_ ? kTagBytes : 0));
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
  for (const Waiting& waiting : groups) {
    const Group group(waiting.group, *heap_);
    const auto members = [&](Group::MemberVisitor each) { return group.ForEachMember(each); };
    ASSIGN_OR_RETURN(const absl::string_view fragment, fragments_.Write(group, members));
    RETURN_IF_ERROR(Shelve(waiting.due, KeyOf(group), fragment));
  }
  return absl::OkStatus();
}

absl::Status DueGroups::Shelve(Nanos due, absl::string_view key, absl::string_view fragment) {
  shelved_key_.Clear();
  shelved_key_.Append(BytesOf(BytesOfDue(due)));
  shelved_key_.Append(key);
  shelved_key_.Append(BytesOf(htobe64(Fragments::ArrivalOf(fragment))));
  return shelved_.Add({shelved_key_.view(), fragment});
}

absl::Status DueGroups::CloseSome(Nanos time, Visitor visit) {
  for (Vector<Waiting> ripe; next_due_ <= time; FindNextDue()) {
    RETURN_IF_ERROR(resources_.cancellation.Check());
    const Nanos due = next_due_;
    RETURN_IF_ERROR(TakeRipe(due, ripe));
    if (!shelved_.empty() && DueOf(shelved_.front()) == due) {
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
  for (; !waiting_.empty() && waiting_.front().due == due; waiting_.pop_back()) {
    std::ranges::pop_heap(waiting_, kComesLater);
    ripe.push_back(waiting_.back());
  }
  if (!rescheduler_) return absl::OkStatus();
  if (ripe.size() > 1) MergeEqualKeys(ripe);
  for (Waiting& waiting : ripe) {
    ASSIGN_OR_RETURN(waiting.due, rescheduler_->find_due(KeyOf({waiting.group, *heap_}), due));
    if (waiting.due != due) Wait(waiting);
  }
  std::erase_if(ripe, [&](const Waiting& waiting) { return waiting.due != due; });
  return absl::OkStatus();
}

void DueGroups::MergeEqualKeys(Vector<Waiting>& groups) {
  absl::flat_hash_map<absl::string_view, char*> firsts;
  firsts.reserve(groups.size());
  std::erase_if(groups, [&](const Waiting& waiting) {
    const Group group(waiting.group, *heap_);
    const auto [first, is_new] = firsts.try_emplace(KeyOf(group), waiting.group);
    if (is_new) return false;
    Absorb({first->second, *heap_}, group, merge_);
    // Its slot stays, but no key finds it.
    std::memset(const_cast<char*>(KeyOf(group).end()), 0, kTagBytes);
    return true;
  });
}

absl::StatusOr<Nanos> DueGroups::NextStopOf(absl::string_view key, Nanos due) const {
  if (!rescheduler_) return due;
  ASSIGN_OR_RETURN(const Nanos later, rescheduler_->find_due(key, due));
  const Nanos stop = FloorDivide(later, rescheduler_->stride) * rescheduler_->stride;
  return stop > due ? stop : later;
}

absl::Status DueGroups::VisitShelved(Nanos due, Visitor visit) {
  RETURN_IF_ERROR(shelved_.Commit());
  const auto has_more = [&] { return !shelved_.empty() && DueOf(shelved_.front()) == due; };
  for (Buffer key; has_more(); key.Clear()) {
    key.Append(GroupKeyOf(shelved_.front()));
    while (has_more() && GroupKeyOf(shelved_.front()) == key.view()) {
      RETURN_IF_ERROR(fragments_.Merge(shelved_.front().payload, Fragments::Pages::kTake));
      RETURN_IF_ERROR(shelved_.Pop());
    }
    ASSIGN_OR_RETURN(const absl::string_view merged, fragments_.EndMerge(Fragments::Pages::kTake));
    ASSIGN_OR_RETURN(const Nanos later, NextStopOf(key.view(), due));
    RETURN_IF_ERROR(later == due ? fragments_.Line(merged) : Shelve(later, key.view(), merged));
  }
  RETURN_IF_ERROR(shelved_.Commit());
  return fragments_.VisitByArrival([&](absl::string_view fragment, uint64_t /*note*/) {
    RETURN_IF_ERROR(fragments_.Read(fragment, [&](Group group, Grouper::Members members) {
      return visit(due, group, members);
    }));
    return fragments_.Free(fragment);
  });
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
