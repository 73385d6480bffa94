#include "store/groups/group.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <new>

#include "base/prefetch.h"
#include "base/status_macros.h"

namespace sluice {

Group Group::New(absl::string_view key, absl::string_view label, uint64_t morsel, int64_t position,
                 GroupHeap& heap) {
  char* data = heap.arena_.Allocate(heap.key_offset_ + key.size() + label.size());
  new (data) Header{morsel, position, 0, static_cast<uint32_t>(key.size()),
                    static_cast<uint32_t>(label.size())};
  std::memset(data + sizeof(Header), 0, heap.key_offset_ - sizeof(Header));
  CopyBytes(label, CopyBytes(key, data + heap.key_offset_));
  return {data, heap};
}

Group::Cell* Group::NewCell(size_t size, const Cell* outgrown) const {
  // Room that is outgrown is not used again, so it grows by half at least.
  const size_t wanted =
      std::max<size_t>(size, outgrown == nullptr ? 0 : outgrown->capacity / 2 * 3);
  const size_t capacity = (wanted + 7) & ~size_t{7};
  return new (heap_->arena_.Allocate(sizeof(Cell) + capacity))
      Cell{0, static_cast<uint32_t>(capacity)};
}

void Group::SetCell(size_t index, absl::string_view bytes) const {
  Cell*& cell = cells()[index];
  if (cell == nullptr || cell->capacity < bytes.size()) cell = NewCell(bytes.size(), cell);
  cell->size = bytes.size();
  CopyBytes(bytes, reinterpret_cast<char*>(cell + 1));
}

void Group::SpliceCell(size_t index, size_t begin, size_t end, absl::string_view bytes) const {
  const absl::string_view before = cell(index);
  const size_t size = before.size() - (end - begin) + bytes.size();
  Cell*& own = cells()[index];
  if (own == nullptr || own->capacity < size) {
    own = NewCell(size, own);
    CopyBytes(before.substr(0, begin), reinterpret_cast<char*>(own + 1));
  }
  char* const gap = reinterpret_cast<char*>(own + 1) + begin;
  if (end < before.size() && gap + bytes.size() != before.data() + end)
    std::memmove(gap + bytes.size(), before.data() + end, before.size() - end);
  CopyBytes(bytes, gap);
  own->size = size;
}

Group::Member* Group::Link(absl::string_view bytes, uint64_t morsel) const {
  constexpr uint64_t kMostRoom = 4096;
  const auto padded = [](size_t size) { return (size + 7) & ~size_t{7}; };
  const size_t needed = sizeof(Member) + padded(bytes.size());
  const Member* const last = newest();
  const bool fits = last != nullptr && last->room >= needed;
  // At most four bytes for each record are wasted.
  const size_t spare = std::min(4 * size(), kMostRoom);
  const size_t room = fits ? last->room - needed : spare - spare % needed;
  char* const memory = fits ? const_cast<char*>(last->bytes().data()) + padded(last->size)
                            : heap_->arena_.Allocate(needed + room);
  auto* member = new (memory) Member{last, morsel, bytes.size(), room, 0, 0};
  CopyBytes(bytes, reinterpret_cast<char*>(member + 1));
  newest() = member;
  return member;
}

size_t Group::PrefetchDistinct(absl::string_view bytes) const {
  struct AnyMember {
    size_t hash() const { return own_hash; }

    size_t own_hash;
  };
  const size_t hash = absl::HashOf(data_, bytes) >> 8;
  heap_->distinct_.Prefetch(AnyMember{hash});
  return hash;
}

bool Group::AddDistinctMember(absl::string_view bytes, uint64_t morsel, size_t hash) const {
  using Slot = GroupHeap::DistinctMember;
  struct Wanted {
    size_t hash() const { return own.own_hash; }
    bool Matches(const Slot& slot) const {
      if (slot.own_hash != own.own_hash || slot.size != own.size || slot.group != own.group)
        return false;
      return own.size == Slot::kLong
                 ? SameBytes(std::bit_cast<const Member*>(slot.content)->bytes(), bytes)
                 : slot.content == own.content;
    }

    Slot own;
    absl::string_view bytes;
  };
  const bool is_short = !bytes.empty() && bytes.size() <= sizeof(Slot::content);
  const uint64_t content = is_short ? LoadShort(bytes) : 0;
  Slot slot{hash, is_short ? bytes.size() : Slot::kLong, content, data_};
  const size_t before = heap_->distinct_.size();
  heap_->distinct_.FindOrAdd(Wanted{slot, bytes}, [&] {
    Link(bytes, morsel)->is_distinct = 1;
    if (!is_short) slot.content = std::bit_cast<uint64_t>(newest());
    return slot;
  });
  return heap_->distinct_.size() > before;
}

void Group::TakeMembers(Group other) const {
  if (heap_->shape_.has_members && other.newest() != nullptr)
    Link(BytesOf(other.newest()), newest_morsel())->is_joint = 1;
}

// Each member leads to the next, so the waits overlap only if it follows the lists side by side.
void Group::PrefetchForVisit(std::span<const Group> groups) {
  constexpr size_t kMostMembers = 1024;
  absl::InlinedVector<const Member*, 2 * kMostMembers> queue;
  const auto enqueue = [&](const Member* member) {
    if (member != nullptr) Prefetch(queue.emplace_back(member));
  };
  for (const Group group : groups) {
    group.PrefetchParts();
    if (group.heap_->shape_.has_members) enqueue(group.newest());
  }
  for (size_t i = 0; i < queue.size() && queue.size() < kMostMembers; ++i) {
    const Member& member = *queue[i];
    if (member.is_joint != 0) enqueue(LoadAt<const Member*>(member.bytes().data()));
    enqueue(member.older);
  }
}

Group::MemberAddresses Group::Members() const {
  // Up to so many lists, merging them one by one is faster than sorting.
  constexpr size_t kFewLists = 8;
  constexpr auto kComesEarlier = [](const Member* a, const Member* b) {
    return a->morsel < b->morsel;
  };
  MemberAddresses members;
  if (!heap_->shape_.has_members) return members;
  const bool is_ordered = !heap_->shape_.ignores_member_order;
  absl::InlinedVector<const Member*, kFewLists> lists = {newest()};
  for (size_t i = 0; i < lists.size(); ++i) {
    const auto before = static_cast<ptrdiff_t>(members.size());
    for (const Member* member = lists[i]; member != nullptr; member = member->older) {
      if (member->is_joint != 0) {
        lists.push_back(LoadAt<const Member*>(member->bytes().data()));
        continue;
      }
      for (size_t at = 64; at < std::min<size_t>(member->size + 64, 512); at += 64)
        Prefetch(member->bytes().data() + at);
      members.push_back(member);
    }
    std::reverse(members.begin() + before, members.end());
    if (is_ordered && lists.size() <= kFewLists)
      std::inplace_merge(members.begin(), members.begin() + before, members.end(), kComesEarlier);
  }
  if (is_ordered && lists.size() > kFewLists) std::ranges::stable_sort(members, kComesEarlier);
  return members;
}

absl::Status Group::ForEachMember(MemberVisitor visit) const {
  for (const Member* member : Members()) RETURN_IF_ERROR(visit(member->bytes(), member->morsel));
  return absl::OkStatus();
}

Group Group::CopyTo(GroupHeap& heap) const {
  const Group copy = New(key(), label(), morsel(), position(), heap);
  copy.size() = size();
  for (size_t i = 0; i < heap.shape_.cells; ++i) {
    if (!cell(i).empty()) copy.SetCell(i, cell(i));
  }
  std::memcpy(copy.data_ + heap.state_offset_, data_ + heap.state_offset_, heap.shape_.state_bytes);
  for (const Member* member : Members()) {
    if (member->is_distinct != 0) {
      copy.AddDistinctMember(member->bytes(), member->morsel);
    } else {
      copy.AddMember(member->bytes(), member->morsel);
    }
  }
  return copy;
}

void Group::Save(Buffer& out) const {
  out.AppendPart(label());
  out.AppendVarint(size());
  for (size_t i = 0; i < heap_->shape_.cells; ++i) out.AppendPart(cell(i));
  out.Append({data_ + heap_->state_offset_, heap_->shape_.state_bytes});
}

Group Group::Load(const char* saved, uint64_t morsel, int64_t position, GroupHeap& heap) {
  const Group group = New("", ReadPart(saved), morsel, position, heap);
  group.size() = ReadVarint(saved);
  for (size_t i = 0; i < heap.shape_.cells; ++i) group.SetCell(i, ReadPart(saved));
  std::memcpy(group.data_ + heap.state_offset_, saved, heap.shape_.state_bytes);
  return group;
}

}  // namespace sluice
