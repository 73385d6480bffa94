#include "store/sorter.h"

#include <endian.h>

#include <algorithm>
#include <array>
#include <boost/sort/pdqsort/pdqsort.hpp>
#include <utility>

#include "base/prefetch.h"
#include "base/status_macros.h"
#include "store/sorted_reader.h"

namespace sluice {
namespace {

// How many runs of one sorter are read at once.
constexpr size_t kMaxRuns = 1024;
constexpr size_t kFewEntries = 16;
// Sorted entries lie all over memory, so each is fetched this many turns early.
constexpr size_t kLookAhead = 16;

// Twelve bytes of an entry's key, and then its number, so that comparing touches nothing else.
__extension__ using SortSlot = unsigned __int128;
constexpr size_t kSlotBytes = 12;

SortSlot SlotOf(const char* stored, size_t offset, uint32_t number) {
  const absl::string_view key = SortEntry::Load(stored).key;
  std::array<char, 16> bytes{};
  const char* from = key.data() + offset;
  if (key.size() < offset + kSlotBytes) {
    CopyBytes(key.substr(std::min(offset, key.size())), bytes.data());
    from = bytes.data();
  }
  return SortSlot{be64toh(LoadAt<uint64_t>(from))} << 64 |
         uint64_t{be32toh(LoadAt<uint32_t>(from + 8))} << 32 | number;
}

uint32_t NumberOf(SortSlot slot) { return static_cast<uint32_t>(slot); }

// It keeps the order of equal keys, and allocates nothing.
void InsertionSort(std::span<const char*> entries) {
  const auto key_of = [](const char* stored) { return SortEntry::Load(stored).key; };
  for (auto next = entries.begin(); next != entries.end(); ++next)
    std::rotate(std::ranges::upper_bound(entries.begin(), next, key_of(*next), {}, key_of), next,
                next + 1);
}

absl::string_view Stored(const SortEntry& entry) {
  return {entry.key.data() - sizeof(SortEntry::Header), entry.stored_size()};
}

}  // namespace

Sorter::Sorter(Resources resources, uint64_t wanted)
    : resources_(std::move(resources)), wanted_(wanted) {}

absl::Status Sorter::Add(const SortEntry& entry) {
  const Budget::Scope scope(resources_.budget);
  if (arena_ == nullptr) arena_ = std::make_unique<Arena>();
  char* stored = arena_->Allocate(entry.stored_size());
  const SortEntry::Header header{static_cast<uint32_t>(entry.key.size()),
                                 static_cast<uint32_t>(entry.payload.size()), entry.morsel,
                                 entry.position};
  CopyBytes(entry.payload, CopyBytes(entry.key, StoreAt(stored, header)));
  if (entries_.empty()) {
    shared_prefix_ = entry.key.size();
  } else if (const absl::string_view shared(entries_[0] + sizeof header, shared_prefix_);
             !SameBytes(entry.key.substr(0, shared_prefix_), shared)) {
    shared_prefix_ = std::ranges::mismatch(shared, entry.key).in1 - shared.begin();
  }
  entries_.push_back(stored);

  constexpr size_t kWorthDropping = 512;
  if (entries_.size() / 2 >= wanted_ && entries_.size() >= kWorthDropping) return DropUnwanted();
  if (std::exchange(checked_bytes_, arena_->bytes()) == arena_->bytes()) return absl::OkStatus();
  const bool must_spill =
      entries_.size() > UINT32_MAX / 2 || resources_.budget.ShouldSpill(arena_->bytes());
  return must_spill ? Spill() : absl::OkStatus();
}

absl::Status Sorter::Seal() {
  const Budget::Scope scope(resources_.budget);
  if (runs_.empty()) return Sort();
  RETURN_IF_ERROR(Spill());
  while (runs_.size() > kMaxRuns) RETURN_IF_ERROR(MergeRuns());
  return absl::OkStatus();
}

void Sorter::Clear() {
  if (entries_.size() > kFewEntries) {
    entries_ = Vector<const char*>();
    arena_ = nullptr;
  }
  if (arena_ != nullptr) arena_->Reset();
  entries_.clear();
  last_wanted_.Clear();
  file_ = nullptr;
  runs_.clear();
  checked_bytes_ = on_disk_ = 0;
}

// Sorts by some bytes of the keys at a time, going on where those are equal.
absl::Status Sorter::Sort() {
  if (entries_.size() <= kFewEntries) {
    InsertionSort(entries_);
    return absl::OkStatus();
  }
  Vector<SortSlot> slots(entries_.size());
  for (size_t i = 0; i < slots.size(); ++i) slots[i] = i;
  struct Range {
    size_t begin;
    size_t end;
    size_t offset;
  };
  for (Vector<Range> ranges = {{0, slots.size(), shared_prefix_}}; !ranges.empty();) {
    RETURN_IF_ERROR(resources_.cancellation.Check());
    const auto [begin, end, offset] = ranges.back();
    ranges.pop_back();
    if (begin == end || SortEntry::Load(entries_[NumberOf(slots[end - 1])]).key.size() <= offset)
      continue;
    // Ranges are taken from the last to the first, and most are short. So this goes backwards too,
    // and fetches ahead into the ranges that come next.
    for (size_t i = end; i-- > begin;) {
      Prefetch(
          static_cast<const void*>(&entries_[NumberOf(slots[i - std::min(i, 2 * kLookAhead)])]));
      const char* ahead = entries_[NumberOf(slots[i - std::min(i, kLookAhead)])];
      Prefetch(ahead);
      Prefetch(ahead + sizeof(SortEntry::Header) + offset + kSlotBytes - 1);
      slots[i] = SlotOf(entries_[NumberOf(slots[i])], offset, NumberOf(slots[i]));
    }
    boost::sort::pdqsort_branchless(slots.data() + begin, slots.data() + end);
    for (size_t first = begin, last = begin; first < end; first = last) {
      while (last < end && slots[last] >> 32 == slots[first] >> 32) ++last;
      if (last - first > 1) ranges.push_back({first, last, offset + kSlotBytes});
    }
  }
  Vector<const char*> sorted(slots.size());
  std::ranges::transform(slots, sorted.begin(),
                         [&](SortSlot slot) { return entries_[NumberOf(slot)]; });
  entries_ = std::move(sorted);
  return absl::OkStatus();
}

absl::Status Sorter::DropUnwanted() {
  RETURN_IF_ERROR(Sort());
  entries_.resize(wanted_);
  auto fresh = std::make_unique<Arena>();
  for (const char*& entry : entries_) entry = fresh->Copy(Stored(SortEntry::Load(entry))).data();
  arena_ = std::move(fresh);
  last_wanted_.Clear();
  if (!entries_.empty()) last_wanted_.Append(SortEntry::Load(entries_.back()).key);
  return absl::OkStatus();
}

absl::Status Sorter::Spill() {
  if (entries_.empty()) return absl::OkStatus();
  RETURN_IF_ERROR(Sort());
  if (file_ == nullptr) file_ = std::make_unique<SpillFile>(resources_);
  const uint64_t begin = file_->size();
  for (SortedReader reader(SortedReader::Slice{entries_}); reader.Next().value_or(false);)
    RETURN_IF_ERROR(file_->Append(Stored(reader.entry())));
  runs_.push_back({begin, file_->size()});
  on_disk_ += entries_.size();
  entries_ = Vector<const char*>();
  arena_ = nullptr;
  checked_bytes_ = 0;
  return file_->Flush();
}

// It merges no more runs than it takes to leave few enough.
absl::Status Sorter::MergeRuns() {
  std::vector<Run> fewer;
  std::span<const Run> rest = runs_;
  while (rest.size() > 1 && fewer.size() + rest.size() > kMaxRuns) {
    const size_t excess = fewer.size() + rest.size() - kMaxRuns;
    const std::span<const Run> some = rest.first(std::min({rest.size(), kMaxRuns, excess + 1}));
    rest = rest.subspan(some.size());
    const uint64_t begin = file_->size();
    RETURN_IF_ERROR(SortedReader(*file_, some).ForEach([&](const SortEntry& entry) {
      return file_->Append(Stored(entry));
    }));
    fewer.push_back({begin, file_->size()});
  }
  fewer.insert(fewer.end(), rest.begin(), rest.end());
  runs_ = std::move(fewer);
  return file_->Flush();
}

}  // namespace sluice
