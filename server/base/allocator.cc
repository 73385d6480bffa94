#include "base/allocator.h"

#include <malloc.h>
#include <sys/mman.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <new>
#include <utility>

#include "absl/base/config.h"
#include "base/limits.h"

namespace sluice {
namespace {

char* MapHugePages(size_t size) {
  constexpr size_t kHugePage = Block::kHugePage;
  // A huge page must be aligned, so this maps one more and trims the ends.
  void* mapped =
      mmap(nullptr, size + kHugePage, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED) throw std::bad_alloc();
  const size_t before = -reinterpret_cast<uintptr_t>(mapped) % kHugePage;
  char* data = static_cast<char*>(mapped) + before;
  if (before > 0) munmap(mapped, before);
  munmap(data + size, kHugePage - before);
  madvise(data, size, MADV_HUGEPAGE);
  return data;
}

}  // namespace

void TuneAllocator() {
  // NOLINTBEGIN(concurrency-mt-unsafe): no thread has started.
  mallopt(M_MMAP_THRESHOLD, 2 * kMiB);
  mallopt(M_TRIM_THRESHOLD, 8 * kMiB);
  // Each arena keeps free memory of its own, and by default there are eight for each core.
  mallopt(M_ARENA_MAX, 4);
  // NOLINTEND(concurrency-mt-unsafe)
}

void TrimHeap() { malloc_trim(0); }

Block::Block(size_t size, Budget budget) {
  constexpr size_t kLargestPage = 64 * kKiB;
  if (size >= kHugePage) size = (size + kLargestPage - 1) / kLargestPage * kLargestPage;
  budget.Take(size);
  data_ = {size < kHugePage ? new char[size] : MapHugePages(size), {size, std::move(budget)}};
}

void Block::Disown() { std::exchange(data_.get_deleter().budget, {}).Release(size()); }

void Block::Deleter::operator()(char* data) const {
  if (size < kHugePage) {
    delete[] data;
  } else {
    munmap(data, size);
  }
  budget.Release(size);
}

// The block stands at its own start, just before the memory.
void* AllocateCharged(size_t bytes) {
  static_assert(sizeof(Block) % alignof(std::max_align_t) == 0);
  Block block(sizeof(Block) + bytes);
  char* start = block.data();
  return new (start) Block(std::move(block)) + 1;
}

void FreeCharged(void* memory) {
  Block* stored = static_cast<Block*>(memory) - 1;
  const Block block = std::move(*stored);
  std::destroy_at(stored);
}

}  // namespace sluice

// A call makes several objects that are aligned to cache lines. glibc's own way cuts each out of a
// larger block and frees the ends, which takes a small call some microseconds.
#if !defined(ABSL_HAVE_ADDRESS_SANITIZER) && !defined(ABSL_HAVE_THREAD_SANITIZER)

void* operator new(size_t size, std::align_val_t alignment) {
  const size_t step = std::max(static_cast<size_t>(alignment), alignof(std::max_align_t));
  char* const block = static_cast<char*>(::operator new(size + step));
  char* const object = block + step - std::bit_cast<uintptr_t>(block) % step;
  reinterpret_cast<char**>(object)[-1] = block;
  return object;
}

void operator delete(void* object, std::align_val_t /*alignment*/) noexcept {
  if (object != nullptr) ::operator delete(static_cast<char**>(object)[-1]);
}

#endif
