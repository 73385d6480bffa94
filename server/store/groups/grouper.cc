#include "store/groups/grouper.h"

#include <endian.h>

#include <algorithm>
#include <bit>
#include <optional>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "base/prefetch.h"
#include "base/status_macros.h"
#include "store/sorted_reader.h"

namespace sluice {
namespace {

using Slot = GroupTable::Slot;

// Groups lie all over memory, so each is fetched this many turns early.
constexpr size_t kKeysAhead = 8;

// The size of a group that was merged into another.
constexpr uint64_t kAbsorbed = UINT64_MAX;

}  // namespace

Grouper::Grouper(const GroupShape& shape, Merger merge, size_t lanes, Resources resources)
    : shape_(shape), merge_(std::move(merge)), resources_(std::move(resources)), tables_(lanes) {}

bool Grouper::empty() const {
  return std::ranges::all_of(tables_,
                             [](const auto& table) { return table == nullptr || table->empty(); });
}

absl::Status Grouper::Combine() {
  const Budget::Scope scope(resources_.budget);
  absl::InlinedVector<GroupTable*, 8> tables;
  for (const auto& table : tables_) {
    if (table != nullptr) tables.push_back(table.get());
  }
  if (std::ranges::any_of(tables, &GroupTable::has_spilled)) return CombineOnDisk(tables);
  if (tables.size() > 1) RETURN_IF_ERROR(CombineInMemory(tables));
  CutIntoParts(tables);
  return absl::OkStatus();
}

void Absorb(Group into, Group other, const Grouper::Merger& merge) {
  merge(into, other);
  into.TakeMembers(other);
  into.size() += std::exchange(other.size(), kAbsorbed);
}

absl::Status Grouper::CombineInMemory(std::span<GroupTable* const> tables) {
  // A partition's slots stay in a core's cache.
  constexpr size_t kPartitionSlots = 8192;
  size_t count = 0;
  for (const GroupTable* table : tables) count += table->groups().size();
  const size_t partitions = std::min<size_t>(std::bit_ceil(count / kPartitionSlots), 256);
  const Parallel parallel = partitions > 1 ? resources_.parallel : Parallel();
  std::vector<std::vector<Vector<Slot>>> slots(tables.size());
  RETURN_IF_ERROR(parallel.ForEach(tables.size(), [&](size_t lane) {
    const HashSet<Slot> own = tables[lane]->TakeSlots();
    slots[lane].resize(partitions);
    for (Vector<Slot>& some : slots[lane]) some.reserve(own.size() / partitions / 8 * 9);
    for (const Slot& slot : own) slots[lane][slot.hash() >> 56 & (partitions - 1)].push_back(slot);
    return absl::OkStatus();
  }));
  for (size_t i = 0; i < partitions; ++i) heaps_.emplace_back(shape_);
  return parallel.ForEach(partitions, [&](size_t partition) {
    std::vector<const Vector<Slot>*> own;
    own.reserve(slots.size());
    for (const auto& of_lane : slots) own.push_back(&of_lane[partition]);
    CombinePartition(own, heaps_[partition]);
    return resources_.cancellation.Check();
  });
}

void Grouper::CombinePartition(std::span<const Vector<Slot>* const> slots, GroupHeap& heap) const {
  // Hashes alone find the likely pairs, so that their groups can be fetched ahead. Each slot of
  // `firsts` stands for one key: the first with its hash, or one that proved to differ from that.
  size_t count = 0;
  for (const Vector<Slot>* some : slots) count += some->size();
  HashSet<Slot> firsts;
  firsts.Reserve(count + 1);
  Vector<std::pair<const Slot*, char*>> pairs;
  for (const Vector<Slot>* some : slots) {
    for (const Slot& slot : *some) {
      const Slot& first = firsts.FindOrAdd(GroupTable::AnyKey{slot.hash()}, [&] { return slot; });
      if (first.group != slot.group) pairs.emplace_back(&first, slot.group);
    }
  }
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (i + kKeysAhead < pairs.size()) {
      for (const char* data : {pairs[i + kKeysAhead].first->group, pairs[i + kKeysAhead].second}) {
        Prefetch(data);
        Prefetch(data + 64);
      }
    }
    Group other(pairs[i].second, heap);
    const Slot* first = pairs[i].first;
    if (!SameBytes(Group(first->group, heap).key(), other.key())) [[unlikely]] {
      const GroupTable::Wanted wanted{first->hash(), other.key(), heap};
      first = &firsts.FindOrAdd(wanted, [&] { return Slot{wanted.hash(), other.data()}; });
      if (first->group == other.data()) continue;
    }
    Group into(first->group, heap);
    if (other.morsel() < into.morsel()) std::swap(into, other);
    first->group = into.data();
    Absorb(into, other, merge_);
  }
}

void Grouper::CutIntoParts(std::span<GroupTable* const> tables) {
  constexpr size_t kPartBytes = 256 * kKiB;
  constexpr size_t kMostGroups = 4096;
  std::vector<std::pair<uint64_t, std::span<char* const>>> runs;
  size_t groups = 0;
  size_t bytes = 0;
  for (const GroupTable* table : tables) {
    size_t end = table->groups().size();
    for (auto run = table->runs().rbegin(); run != table->runs().rend(); end = run++->begin)
      runs.emplace_back(run->morsel, table->groups().subspan(run->begin, end - run->begin));
    groups += table->groups().size();
    bytes += table->heap_bytes();
  }
  std::ranges::sort(runs, {}, [](const auto& run) { return run.first; });
  const size_t each = std::min(kPartBytes * groups / (bytes + 1) + 1, kMostGroups);
  size_t room = 0;
  for (auto [morsel, rest] : runs) {
    while (!rest.empty()) {
      if (room == 0) {
        parts_.emplace_back();
        room = each;
      }
      const size_t count = std::min(room, rest.size());
      parts_.back().push_back(std::exchange(rest, rest.subspan(count)).first(count));
      room -= count;
    }
  }
}

absl::Status Grouper::Visit(size_t part, Visitor visit) const {
  if (by_appearance_ != nullptr) return VisitOnDisk(visit);
  GroupHeap heap(shape_);
  constexpr size_t kGroupsAtOnce = 16;
  absl::InlinedVector<Group, kGroupsAtOnce> some;
  const auto visit_some = [&] {
    if (some.size() > 1) Group::PrefetchForVisit(some);
    for (const Group group : some) {
      RETURN_IF_ERROR(
          visit(group, [&](Group::MemberVisitor each) { return group.ForEachMember(each); }));
    }
    some.clear();
    return absl::OkStatus();
  };
  for (const std::span<char* const> run : parts_[part]) {
    for (char* data : run) {
      if (const Group group(data, heap); group.size() != kAbsorbed) some.push_back(group);
      if (some.size() == kGroupsAtOnce) RETURN_IF_ERROR(visit_some());
    }
  }
  return visit_some();
}

// Reads the spilled entries by key, merges each key's states, and files them and the members under
// the key's first appearance.
absl::Status Grouper::CombineOnDisk(std::span<GroupTable* const> tables) {
  RETURN_IF_ERROR(resources_.parallel.ForEach(tables.size(), [&](size_t lane) {
    RETURN_IF_ERROR(tables[lane]->Spill());
    return tables[lane]->spilled().Seal();
  }));
  std::vector<const Sorter*> sorters;
  for (GroupTable* table : tables) sorters.push_back(&table->spilled());
  auto by_appearance = std::make_unique<Sorter>(resources_);
  GroupHeap heap(shape_);
  std::optional<Group> open;
  Buffer key;
  Buffer appearance;
  Buffer saved;
  const auto close = [&] {
    if (!open) return absl::OkStatus();
    saved.Clear();
    open->Save(saved);
    const Group group = *std::exchange(open, std::nullopt);
    RETURN_IF_ERROR(
        by_appearance->Add({appearance.view(), saved.view(), group.morsel(), group.position()}));
    appearance.data()[appearance.size() - 1] = GroupTable::kMember;
    RETURN_IF_ERROR(group.ForEachMember([&](absl::string_view member, uint64_t morsel) {
      return by_appearance->Add({appearance.view(), member, morsel});
    }));
    heap.Clear();
    return resources_.cancellation.Check();
  };
  RETURN_IF_ERROR(SortedReader(sorters).ForEach([&](const SortEntry& entry) {
    if (entry.key != key.view()) RETURN_IF_ERROR(close());
    if (entry.key.back() == GroupTable::kMember)
      return by_appearance->Add({appearance.view(), entry.payload, entry.morsel});
    const char* at = entry.payload.data();
    const uint64_t serial = ReadVarint(at);
    const Group group = Group::Load(at, entry.morsel, entry.position, heap);
    if (open) {
      Absorb(*open, group, merge_);
      return absl::OkStatus();
    }
    open = group;
    key.Clear();
    key.Append(entry.key);
    appearance.Clear();
    for (const uint64_t number : {entry.morsel, serial})
      appearance.Append(BytesOf(htobe64(number)));
    appearance.Append(GroupTable::kState);
    return absl::OkStatus();
  }));
  RETURN_IF_ERROR(close());
  for (auto& table : tables_) table = nullptr;
  by_appearance_ = std::move(by_appearance);
  return by_appearance_->Seal();
}

absl::Status Grouper::VisitOnDisk(Visitor visit) const {
  const Sorter* const sorter = by_appearance_.get();
  SortedReader reader(std::span(&sorter, 1));
  GroupHeap heap(shape_);
  ASSIGN_OR_RETURN(bool more, reader.Next());
  const auto members = [&](Group::MemberVisitor each) -> absl::Status {
    while (more && reader.entry().key.back() == GroupTable::kMember) {
      RETURN_IF_ERROR(each(reader.entry().payload, reader.entry().morsel));
      ASSIGN_OR_RETURN(more, reader.Next());
    }
    return absl::OkStatus();
  };
  while (more) {
    heap.Clear();
    const SortEntry& entry = reader.entry();
    const Group group = Group::Load(entry.payload.data(), entry.morsel, entry.position, heap);
    ASSIGN_OR_RETURN(more, reader.Next());
    RETURN_IF_ERROR(visit(group, members));
    RETURN_IF_ERROR(members([](absl::string_view, uint64_t) { return absl::OkStatus(); }));
  }
  return absl::OkStatus();
}

absl::Status Grouper::Drain(Visitor visit) {
  absl::Status status = Combine();
  for (size_t part = 0; status.ok() && part < parts(); ++part) status = Visit(part, visit);
  Clear();
  return status;
}

void Grouper::Clear() {
  for (auto& table : tables_) {
    if (table != nullptr && table->has_spilled()) table = nullptr;
    if (table != nullptr) table->Clear();
  }
  heaps_.clear();
  parts_.clear();
  by_appearance_ = nullptr;
}

}  // namespace sluice
