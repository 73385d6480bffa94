#include "base/allocator.h"

#include <malloc.h>
#include <sys/mman.h>

#include <cstdint>
#include <new>

#include "base/limits.h"

namespace sluice {

void TuneAllocator() {
  // NOLINTBEGIN(concurrency-mt-unsafe): no thread has started.
  mallopt(M_MMAP_THRESHOLD, 2 * kMiB);
  mallopt(M_TRIM_THRESHOLD, 8 * kMiB);
  // Each arena keeps free memory of its own, and by default there are eight for each core.
  mallopt(M_ARENA_MAX, 4);
  // NOLINTEND(concurrency-mt-unsafe)
}

void TrimHeap() { malloc_trim(0); }

Block::Block(size_t size) : data_(nullptr, {size}) {
  if (size < kHugePage) {
    data_.reset(new char[size]);
    return;
  }
  constexpr size_t kLargestPage = 64 * kKiB;
  size = data_.get_deleter().size = (size + kLargestPage - 1) / kLargestPage * kLargestPage;
  // A huge page must be aligned, so this maps one more and trims the ends.
  void* mapped =
      mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const size_t before = -reinterpret_cast<uintptr_t>(mapped) % kHugePage;
  data_.reset(static_cast<char*>(mapped) + before);
  if (before > 0) munmap(mapped, before);
  munmap(data() + size, kHugePage - before);
  madvise(data(), size, MADV_HUGEPAGE);
}

void Block::Deleter::operator()(char* data) const {
  if (size < kHugePage) {
    delete[] data;
  } else {
    munmap(data, size);
  }
}

}  // namespace sluice
