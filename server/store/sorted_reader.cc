#include "store/sorted_reader.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "base/prefetch.h"

namespace sluice {
namespace {

// A run is read in pieces of this size, or smaller ones if all runs would need more than the
// second.
constexpr size_t kReadBytes = 32 * kKiB;
constexpr size_t kReadBytesOfAllRuns = 4 * kMiB;
// Sorted entries lie all over memory, so each is fetched this many turns early.
constexpr size_t kEntriesAhead = 8;

// Negative, zero or positive.
int CompareEntries(const SortEntry& a, const SortEntry& b) {
  const int order = a.key.compare(b.key);
  return order != 0 ? order
                    : static_cast<int>(a.morsel > b.morsel) - static_cast<int>(a.morsel < b.morsel);
}

// Its header is fetched by now, so the rest can be.
void PrefetchRest(const char* stored) {
  constexpr size_t kMostBytes = 512;
  const size_t size = std::min(SortEntry::Load(stored).stored_size(), kMostBytes);
  PrefetchLines(stored, /*offset=*/64, /*lines=*/static_cast<int>(size + 62) / 64);
}

}  // namespace

std::vector<SortedReader::Slice> SortedReader::Split(std::span<const Sorter* const> sorters) {
  constexpr size_t kSliceBytes = 256 * kKiB;
  Slice rest;
  for (const Sorter* sorter : sorters) rest.push_back(sorter->in_memory());
  std::vector<Slice> slices;
  while (true) {
    std::erase_if(rest, [](const auto& entries) { return entries.empty(); });
    if (rest.empty()) return slices;
    // Each sorter proposes a last entry, and the least of them ends the slice.
    const size_t share = kSliceBytes / rest.size() / SortEntry::Load(rest[0][0]).stored_size() + 1;
    const auto proposal = [&](const auto& entries) {
      return SortEntry::Load(entries[std::min(share, entries.size()) - 1]);
    };
    const auto least = std::ranges::min_element(rest, [&](const auto& a, const auto& b) {
      return CompareEntries(proposal(a), proposal(b)) < 0;
    });
    const SortEntry last = proposal(*least);
    Slice& slice = slices.emplace_back();
    for (auto& entries : rest) {
      const auto most = entries.first(std::min(share, entries.size()));
      const auto is_before = [&](const char* stored) {
        return CompareEntries(SortEntry::Load(stored), last) < 0;
      };
      const size_t count = &entries == &*least
                               ? most.size()
                               : std::ranges::partition_point(most, is_before) - most.begin();
      slice.push_back(std::exchange(entries, entries.subspan(count)).first(count));
    }
  }
}

SortedReader::SortedReader(const Slice& slice) {
  for (const std::span<const char* const> entries : slice) cursors_.push_back({entries});
}

SortedReader::SortedReader(std::span<const Sorter* const> sorters) {
  for (const Sorter* sorter : sorters) {
    if (!sorter->runs().empty()) AddRuns(sorter->file(), sorter->runs());
    cursors_.push_back({sorter->in_memory()});
  }
}

SortedReader::SortedReader(const SpillFile& file, std::span<const Sorter::Run> runs) {
  AddRuns(file, runs);
}

void SortedReader::AddRuns(const SpillFile& file, std::span<const Sorter::Run> runs) {
  for (const Sorter::Run& run : runs) {
    const size_t read_bytes = std::min(kReadBytes, kReadBytesOfAllRuns / runs.size());
    cursors_.push_back({.file = &file, .unread = run, .read_bytes = read_bytes});
  }
}

absl::Status SortedReader::Start() {
  for (Cursor& cursor : cursors_) {
    for (const char* stored :
         cursor.in_memory.first(std::min(cursor.in_memory.size(), 2 * kEntriesAhead)))
      Prefetch(stored);
    ASSIGN_OR_RETURN(const bool more, cursor.Next());
    if (more) heap_.push_back(&cursor);
  }
  for (size_t place = heap_.size() / 2; place-- > 0;) SiftDown(place);
  return absl::OkStatus();
}

absl::StatusOr<bool> SortedReader::Next() {
  if (!std::exchange(has_started_, true)) {
    RETURN_IF_ERROR(Start());
  } else if (!heap_.empty()) {
    ASSIGN_OR_RETURN(const bool more, heap_.front()->Next());
    if (!more) {
      heap_.front() = heap_.back();
      heap_.pop_back();
    }
    SiftDown(0);
  }
  return !heap_.empty();
}

// The standard heap can't replace its top in one pass.
void SortedReader::SiftDown(size_t place) {
  const auto is_before = [this](size_t a, size_t b) {
    const int order = CompareEntries(heap_[a]->entry, heap_[b]->entry);
    return order != 0 ? order < 0 : heap_[a] < heap_[b];
  };
  for (size_t child = 2 * place + 1; child < heap_.size(); child = 2 * place + 1) {
    if (child + 1 < heap_.size() && is_before(child + 1, child)) ++child;
    if (!is_before(child, place)) return;
    std::swap(heap_[place], heap_[child]);
    place = child;
  }
}

absl::StatusOr<bool> SortedReader::Cursor::Next() {
  if (file == nullptr) {
    if (in_memory.empty()) return false;
    if (in_memory.size() > 2 * kEntriesAhead) Prefetch(in_memory[2 * kEntriesAhead]);
    if (in_memory.size() > kEntriesAhead) PrefetchRest(in_memory[kEntriesAhead]);
    entry = SortEntry::Load(in_memory.front());
    in_memory = in_memory.subspan(1);
    return true;
  }
  if (at == buffer.size() && unread.begin == unread.end) return false;
  RETURN_IF_ERROR(Fill(sizeof(SortEntry::Header)));
  RETURN_IF_ERROR(Fill(SortEntry::Load(buffer.data() + at).stored_size()));
  entry = SortEntry::Load(buffer.data() + at);
  at += entry.stored_size();
  return true;
}

absl::Status SortedReader::Cursor::Fill(size_t needed) {
  const size_t held = buffer.size() - at;
  if (held >= needed) return absl::OkStatus();
  const size_t size =
      std::min<uint64_t>(std::max(needed, read_bytes) - held, unread.end - unread.begin);
  Buffer next;
  char* end = CopyBytes(buffer.view().substr(std::exchange(at, 0)), next.Reserve(held + size));
  next.Commit(end + size);
  buffer = std::move(next);
  return file->Read(std::exchange(unread.begin, unread.begin + size), size, end);
}

}  // namespace sluice
