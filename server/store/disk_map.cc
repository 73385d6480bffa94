#include "store/disk_map.h"

#include <endian.h>

#include <algorithm>
#include <ranges>
#include <span>

#include "base/status_macros.h"
#include "store/hash_set.h"
#include "store/sorted_reader.h"

namespace sluice {

absl::Status DiskMap::Put(absl::string_view key, absl::string_view bytes) {
  if (pending_ == nullptr) pending_ = std::make_unique<Sorter>(resources_);
  scratch_.Clear();
  scratch_.Append(BytesOf(htobe64(HashOfKey(key))));
  scratch_.Append(key);
  pending_bytes_ += key.size() + bytes.size() + 2;
  return pending_->Add({scratch_.view(), bytes});
}

absl::Status DiskMap::Commit(const Expiry& has_expired) {
  if (pending_ == nullptr) return absl::OkStatus();
  const Budget::Scope scope(resources_.budget);
  for (; !runs_.empty() && runs_.back()->file.size() <= 2 * pending_bytes_; runs_.pop_back())
    RETURN_IF_ERROR(
        runs_.back()->ForEach([this](auto key, auto bytes) { return Put(key, bytes); }));
  // To drop an entry from a later run would uncover what it has overwritten.
  RETURN_IF_ERROR(WriteRun(runs_.empty() ? has_expired : nullptr));
  pending_ = nullptr;
  pending_bytes_ = 0;
  return absl::OkStatus();
}

absl::Status DiskMap::ForEachKey(absl::FunctionRef<absl::Status(absl::string_view)> visit) const {
  for (const auto& run : runs_)
    RETURN_IF_ERROR(run->ForEach([&](auto key, auto /*bytes*/) { return visit(key); }));
  return absl::OkStatus();
}

absl::Status DiskMap::Run::ForEach(
    absl::FunctionRef<absl::Status(absl::string_view, absl::string_view)> visit) const {
  Buffer page;
  for (size_t number = 0; number < pages.size(); ++number) {
    RETURN_IF_ERROR(ReadPage(number, page));
    for (const char* at = page.data(); at != page.view().end();) {
      const absl::string_view key = ReadPart(at);
      RETURN_IF_ERROR(visit(key, ReadPart(at)));
    }
  }
  return absl::OkStatus();
}

// Of equal keys the sorter gives the first that it got first, and that is the newest.
absl::Status DiskMap::WriteRun(const Expiry& has_expired) {
  constexpr size_t kPageBytes = 2 * kKiB;
  Run& run = *runs_.emplace_back(std::make_unique<Run>(resources_));
  // The runs halve in size, so all their filters take at most half of the call's memory.
  if (pending_->size() <= resources_.limits.call_memory / 4)
    run.filter = HashFilter(pending_->size());
  Buffer last;
  uint64_t last_hash = 0;
  RETURN_IF_ERROR(Drain(*pending_, [&](const SortEntry& entry) {
    if (entry.key == last.view()) return absl::OkStatus();
    last.Clear();
    last.Append(entry.key);
    if (has_expired && has_expired(entry.payload)) return absl::OkStatus();
    const uint64_t hash = be64toh(LoadAt<uint64_t>(entry.key.data()));
    if (run.pages.empty() ||
        (run.file.size() - run.pages.back().offset >= kPageBytes && hash != last_hash))
      run.pages.push_back({hash, run.file.size()});
    last_hash = hash;
    run.filter.Add(hash);
    scratch_.Clear();
    scratch_.AppendPart(entry.key.substr(sizeof hash));
    scratch_.AppendPart(entry.payload);
    return run.file.Append(scratch_.view());
  }));
  return run.file.Flush();
}

absl::Status DiskMap::Run::ReadPage(size_t page, Buffer& buffer) const {
  const uint64_t end = page + 1 < pages.size() ? pages[page + 1].offset : file.size();
  const size_t size = end - pages[page].offset;
  buffer.Clear();
  buffer.Commit(buffer.Reserve(size) + size);
  return file.Read(pages[page].offset, size, buffer.data());
}

absl::StatusOr<std::optional<absl::string_view>> DiskMap::Find(absl::string_view key,
                                                               Buffer& buffer) const {
  const uint64_t hash = HashOfKey(key);
  for (const auto& run : std::views::reverse(runs_)) {
    if (!run->filter.MayHave(hash)) continue;
    const auto after = std::ranges::upper_bound(run->pages, hash, {}, &Run::Page::first_hash);
    if (after == run->pages.begin()) continue;
    RETURN_IF_ERROR(run->ReadPage(after - run->pages.begin() - 1, buffer));
    for (const char* at = buffer.data(); at != buffer.view().end(); ReadPart(at)) {
      if (SameBytes(ReadPart(at), key)) return ReadPart(at);
    }
  }
  return std::nullopt;
}

}  // namespace sluice
