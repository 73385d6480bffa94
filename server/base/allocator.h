// How the process gets memory from the system, and gives it back.
#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "base/budget.h"

namespace sluice {

// Has the C library reuse buffers the size of a batch, which by default it maps and unmaps, at the
// cost of a fault for each page. Call it before any thread starts.
void TuneAllocator();

// Returns free memory to the system. It may take some milliseconds.
void TrimHeap();

// Uninitialised bytes, charged to a budget while they live. A large block is mapped by itself, in
// huge pages where the system has them, so it is cheap to touch and goes straight back to the
// system.
class Block {
 public:
  static constexpr size_t kHugePage = size_t{2} << 20;

  Block() = default;
  // It throws as Budget::Take() does.
  explicit Block(size_t size, Budget budget = Budget::Current());

  char* data() const { return data_.get(); }
  size_t size() const { return data_ == nullptr ? 0 : data_.get_deleter().size; }

  // Ends the charge, for a block that passes to someone with an account of their own.
  void Disown();

 private:
  struct Deleter {
    void operator()(char* data) const;
    size_t size;
    Budget budget;
  };

  std::unique_ptr<char, Deleter> data_;
};

void* AllocateCharged(size_t bytes);
void FreeCharged(void* memory);

// For containers: each allocation is a Block.
template <typename T>
struct ChargedAllocator {
  using value_type = T;

  ChargedAllocator() = default;
  template <typename U>
  ChargedAllocator(const ChargedAllocator<U>& /*other*/) {}  // NOLINT(google-explicit-constructor)

  // NOLINTNEXTLINE(bugprone-sizeof-expression): T may be a pointer.
  T* allocate(size_t count) { return static_cast<T*>(AllocateCharged(count * sizeof(T))); }
  void deallocate(T* memory, size_t /*count*/) { FreeCharged(static_cast<void*>(memory)); }

  bool operator==(const ChargedAllocator&) const = default;
};

// A vector whose size follows the data.
template <typename T>
using Vector = std::vector<T, ChargedAllocator<T>>;

}  // namespace sluice
