#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <vector>

#include "absl/strings/string_view.h"
#include "base/allocator.h"

namespace sluice {

// Copies `text` to `out`, and returns the end. Most texts here are so short that a call of memcpy
// would cost more than the copying.
inline char* CopyBytes(absl::string_view text, char* out) {
  const size_t size = text.size();
  const auto copy_ends = [&](size_t width) {
    std::memcpy(out, text.data(), width);
    std::memcpy(out + size - width, text.data() + size - width, width);
  };
  if (size > 16) {
    std::memcpy(out, text.data(), size);
  } else if (size >= 8) {
    copy_ends(8);
  } else if (size >= 4) {
    copy_ends(4);
  } else if (size >= 2) {
    copy_ends(2);
  } else if (size == 1) {
    *out = text[0];
  }
  return out + size;
}

// Memory for values: taken by moving a pointer, and given back a scope at a time. Used by one
// thread at a time.
class Arena {
 public:
  // Frees what is allocated during its life.
  class Scope {
   public:
    explicit Scope(Arena& arena) : arena_(arena), blocks_(arena.in_use_), next_(arena.next_) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() {
      if (arena_.in_use_ != blocks_) arena_.DropBlocksAfter(blocks_);
      arena_.next_ = next_;
    }

   private:
    Arena& arena_;
    size_t blocks_;
    char* next_;
  };

  Arena() { Grow(0); }
  Arena(const Arena&) = delete;
  Arena& operator=(const Arena&) = delete;

  // Aligned for pointers.
  char* Allocate(size_t bytes) {
    bytes = (bytes + 7) & ~size_t{7};
    if (bytes > static_cast<size_t>(end_ - next_)) Grow(bytes);
    char* result = next_;
    next_ += bytes;
    return result;
  }

  absl::string_view Copy(absl::string_view text) {
    char* copy = Allocate(text.size());
    CopyBytes(text, copy);
    return {copy, text.size()};
  }

  // Frees everything, spare blocks too. No scope may be open.
  void Release();

  // The size of the blocks in use.
  size_t bytes() const { return bytes_; }

 private:
  void Grow(size_t bytes);
  void DropBlocksAfter(size_t count);
  void KeepBlocks(size_t count);

  char* next_ = nullptr;
  char* end_ = nullptr;
  std::vector<Block> blocks_;  // Those after `in_use_` are spare.
  size_t in_use_ = 0;
  size_t bytes_ = 0;
};

}  // namespace sluice
