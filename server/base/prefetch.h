#pragma once

namespace sluice {

// Starts to fetch memory that will be used soon. Any address will do.
inline void Prefetch(const void* address) {
  __builtin_prefetch(address);
  // GCC sees no effect in a function that only prefetches, and drops the calls of it.
  asm volatile("");
}

}  // namespace sluice
