#include "store/sorter.h"

#include <endian.h>

#include <algorithm>
#include <span>
#include <string>
#include <tuple>
#include <utility>

#include "base/prefetch.h"
#include "base/status_macros.h"

namespace sluice {
namespace {

// How many runs are read at once, and how much of each.
constexpr size_t kMaxMergeWidth = 256;
constexpr size_t kReadBytes = 32 * kKiB;
// Sorted entries lie all over memory, so each is fetched this many turns early.
constexpr size_t kLookAhead = 8;

uint64_t PrefixAt(absl::string_view key, size_t offset) {
  uint64_t bytes = 0;
  key.copy(reinterpret_cast<char*>(&bytes), sizeof bytes, std::min(offset, key.size()));
  return be64toh(bytes);
}

// The bytes that an entry given to a visitor is stored in.
absl::string_view Stored(const Entry& entry) {
  return {entry.key.data() - sizeof(Entry::Header), entry.stored_size()};
}

}  // namespace

class Sorter::RunReader {
 public:
  RunReader(const SpillFile& file, Run run) : file_(&file), rest_(run) {}

  const Entry& entry() const { return entry_; }
  size_t bytes() const { return buffer_.capacity(); }

  // Moves to the next entry. False at the end.
  absl::StatusOr<bool> Next() {
    if (at_ == buffer_.size() && rest_.begin == rest_.end) return false;
    RETURN_IF_ERROR(Fill(sizeof(Entry::Header)));
    RETURN_IF_ERROR(Fill(Entry::Load(buffer_.data() + at_).stored_size()));
    entry_ = Entry::Load(buffer_.data() + at_);
    at_ += entry_.stored_size();
    return true;
  }

 private:
  absl::Status Fill(size_t needed) {
    const size_t held = buffer_.size() - at_;
    if (held >= needed) return absl::OkStatus();
    const size_t size =
        std::min<uint64_t>(std::max(needed, kReadBytes) - held, rest_.end - rest_.begin);
    buffer_.erase(0, std::exchange(at_, 0));
    buffer_.resize(held + size);
    if (buffer_.capacity() > 4 * std::max(buffer_.size(), kReadBytes)) buffer_.shrink_to_fit();
    rest_.begin += size;
    return file_->Read(rest_.begin - size, size, buffer_.data() + held);
  }

  const SpillFile* file_;
  Run rest_;
  std::string buffer_;
  size_t at_ = 0;
  Entry entry_;
};

absl::Status Sorter::Add(const Entry& entry) {
  char* stored = arena_.Allocate(entry.stored_size());
  entry.Store(stored);
  slots_.push_back({PrefixAt(entry.key, 0), slots_.size(), stored});
  if (!charge_.Set(arena_.bytes() + slots_.capacity() * sizeof(Slot))) return absl::OkStatus();
  if (resources_.budget.ShouldSpill(charge_.bytes())) RETURN_IF_ERROR(Spill());
  return resources_.budget.Check();
}

absl::Status Sorter::Drain(EntryVisitor visit) {
  if (runs_.empty()) return VisitInMemory(visit);
  RETURN_IF_ERROR(Spill());
  std::unique_ptr<SpillFile> file = std::move(file_);
  std::vector<Run> runs = std::exchange(runs_, {});
  while (runs.size() > kMaxMergeWidth) {
    auto merged = std::make_unique<SpillFile>(resources_);
    std::vector<Run> longer;
    for (size_t first = 0; first < runs.size(); first += kMaxMergeWidth) {
      const uint64_t begin = merged->size();
      const std::vector<Run> some(runs.data() + first,
                                  runs.data() + std::min(first + kMaxMergeWidth, runs.size()));
      RETURN_IF_ERROR(
          Merge(*file, some, [&](const Entry& entry) { return merged->Append(Stored(entry)); }));
      longer.push_back({begin, merged->size()});
    }
    RETURN_IF_ERROR(merged->Flush());
    file = std::move(merged);
    runs = std::move(longer);
  }
  return Merge(*file, runs, visit);
}

// Ranges are taken from the last to the first, and most are short. So this goes backwards too, and
// fetches ahead into the ranges that come next.
bool Sorter::LoadPrefixes(std::span<Slot> slots, size_t offset) {
  if (Entry::Load(slots.back().stored).key.size() <= offset) return false;
  const size_t begin = slots.data() - slots_.data();
  for (size_t i = begin + slots.size(); i-- > begin;) {
    const char* ahead = slots_[i - std::min(i, 2 * kLookAhead)].stored;
    Prefetch(ahead);
    Prefetch(ahead + sizeof(Entry::Header) + offset + sizeof(uint64_t) - 1);
    slots_[i].prefix = PrefixAt(Entry::Load(slots_[i].stored).key, offset);
  }
  return true;
}

// Sorts by eight bytes of the keys at a time, so that comparing touches only the slots.
absl::Status Sorter::Sort() {
  struct Range {
    std::span<Slot> slots;
    size_t offset;
  };
  const auto less = [](const Slot& a, const Slot& b) {
    return std::tie(a.prefix, a.arrival) < std::tie(b.prefix, b.arrival);
  };
  for (std::vector<Range> ranges = {{slots_, 0}}; !ranges.empty();) {
    RETURN_IF_ERROR(resources_.cancellation.Check());
    const auto [slots, offset] = ranges.back();
    ranges.pop_back();
    if (offset > 0 && !LoadPrefixes(slots, offset)) continue;
    if (!std::is_sorted(slots.begin(), slots.end(), less))
      std::sort(slots.begin(), slots.end(), less);
    for (size_t begin = 0, end = 0; begin < slots.size(); begin = end) {
      while (end < slots.size() && slots[end].prefix == slots[begin].prefix) ++end;
      if (end - begin > 1)
        ranges.push_back({slots.subspan(begin, end - begin), offset + sizeof(uint64_t)});
    }
  }
  return absl::OkStatus();
}

absl::Status Sorter::VisitInMemory(EntryVisitor visit) {
  constexpr size_t kCacheLine = 64;
  RETURN_IF_ERROR(Sort());
  for (size_t i = 0; i < slots_.size(); ++i) {
    for (size_t line = 0; line < 6 && i + kLookAhead < slots_.size(); ++line) {
      Prefetch(slots_[i + kLookAhead].stored + line * kCacheLine);
    }
    RETURN_IF_ERROR(resources_.cancellation.Check());
    RETURN_IF_ERROR(visit(Entry::Load(slots_[i].stored)));
  }
  Forget();
  return absl::OkStatus();
}

absl::Status Sorter::Spill() {
  if (slots_.empty()) return absl::OkStatus();
  if (file_ == nullptr) file_ = std::make_unique<SpillFile>(resources_);
  const uint64_t begin = file_->size();
  RETURN_IF_ERROR(VisitInMemory([&](const Entry& entry) { return file_->Append(Stored(entry)); }));
  runs_.push_back({begin, file_->size()});
  return file_->Flush();
}

absl::Status Sorter::Merge(const SpillFile& file, const std::vector<Run>& runs,
                           EntryVisitor visit) {
  std::vector<RunReader> readers;
  readers.reserve(runs.size());
  // Of equal keys, that of the earlier run arrived first.
  const auto later = [](const RunReader* a, const RunReader* b) {
    const int order = a->entry().key.compare(b->entry().key);
    return order != 0 ? order > 0 : a > b;
  };
  std::vector<RunReader*> heap;
  size_t bytes = 0;
  const auto advance = [&](RunReader& reader) -> absl::Status {
    bytes -= reader.bytes();
    ASSIGN_OR_RETURN(const bool more, reader.Next());
    bytes += reader.bytes();
    if (more) {
      heap.push_back(&reader);
      std::push_heap(heap.begin(), heap.end(), later);
    }
    return charge_.Set(bytes) ? resources_.budget.Check() : resources_.cancellation.Check();
  };
  for (const Run& run : runs) {
    bytes += readers.emplace_back(file, run).bytes();
    RETURN_IF_ERROR(advance(readers.back()));
  }
  while (!heap.empty()) {
    std::pop_heap(heap.begin(), heap.end(), later);
    RunReader& reader = *heap.back();
    heap.pop_back();
    RETURN_IF_ERROR(visit(reader.entry()));
    RETURN_IF_ERROR(advance(reader));
  }
  charge_.Set(0);
  return absl::OkStatus();
}

void Sorter::Forget() {
  std::vector<Slot>().swap(slots_);
  arena_.Release();
  charge_.Set(0);
}

}  // namespace sluice
