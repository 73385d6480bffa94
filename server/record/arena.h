#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/allocator.h"
#include "base/bytes.h"
#include "base/limits.h"
#include "base/prefetch.h"

namespace sluice {

// Memory for values: taken by moving a pointer, and given back a scope at a time. It is charged to
// the budget that was current when it was made. Used by one thread at a time.
class alignas(kCacheLine) Arena {
 public:
  // Frees what is allocated during its life.
  class Scope {
   public:
    explicit Scope(Arena& arena) : arena_(arena), blocks_(arena.in_use_), next_(arena.next_) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { arena_.Rewind(blocks_, next_); }

   private:
    Arena& arena_;
    size_t blocks_;
    char* next_;
  };

  // The same, for a caller who decides later.
  class Mark {
   public:
    explicit Mark(Arena& arena)
        : arena_(arena), blocks_(arena.in_use_), next_(arena.next_), used_(arena.used()) {}

    // About how much was allocated since.
    size_t bytes() const { return arena_.used() - used_; }
    void Rewind() const { arena_.Rewind(blocks_, next_); }

   private:
    Arena& arena_;
    size_t blocks_;
    char* next_;
    size_t used_;
  };

  Arena() = default;
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  // Aligned for pointers, and never null.
  char* Allocate(size_t bytes) {
    bytes = (bytes + 7) & ~size_t{7};
    if (bytes >= static_cast<size_t>(end_ - next_)) [[unlikely]]
      Grow(bytes);
    char* result = next_;
    next_ += bytes;
    PrefetchToWrite(next_);
    return result;
  }

  absl::string_view Copy(absl::string_view text) {
    char* copy = Allocate(text.size());
    CopyBytes(text, copy);
    return {copy, text.size()};
  }

  // These free everything, and no scope may be open. The first keeps some blocks for later.
  void Reset() { Rewind(0, nullptr); }
  void Release();

  // The size of the blocks in use.
  size_t bytes() const { return bytes_; }

 private:
  size_t used() const { return bytes_ - (end_ - next_); }
  void Rewind(size_t blocks, char* next) {
    if (in_use_ != blocks) [[unlikely]] {
      // The first block stays in use, so that an outermost scope is as cheap as any other.
      DropBlocksAfter(std::max<size_t>(blocks, 1));
      if (blocks == 0) next = blocks_.front().data();
    }
    next_ = next;
  }
  void Grow(size_t bytes);
  void DropBlocksAfter(size_t count);

  char* next_ = nullptr;
  char* end_ = nullptr;
  std::vector<Block> blocks_;  // Those after `in_use_` are spare.
  size_t in_use_ = 0;
  size_t bytes_ = 0;
  Budget budget_ = Budget::Current();
};

}  // namespace sluice
