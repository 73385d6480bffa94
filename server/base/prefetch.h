#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>

namespace sluice {

// Starts to fetch memory that will be used soon. Any address will do.
inline void Prefetch(const void* address) {
  __builtin_prefetch(address);
  // GCC sees no effect in a function that only prefetches, and drops the calls of it.
  asm volatile("");
}

// The same for so many lines from `offset` bytes after it, which may lie outside any object.
inline void PrefetchLines(const void* address, ptrdiff_t offset, int lines) {
  uintptr_t at = std::bit_cast<uintptr_t>(address) + offset;
  for (; lines > 0; --lines, at += 64) Prefetch(std::bit_cast<const void*>(at));
}

// For memory that is being written in order, and has reached `next`. Processors fetch too little
// ahead for such stores, which then hold up all the work behind them.
inline void PrefetchToWrite(const void* next, int lines = 1) { PrefetchLines(next, 512, lines); }

}  // namespace sluice
