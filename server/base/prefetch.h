#pragma once

#include <bit>
#include <cstdint>

namespace sluice {

// Starts to fetch memory that will be used soon. Any address will do.
inline void Prefetch(const void* address) {
  __builtin_prefetch(address);
  // GCC sees no effect in a function that only prefetches, and drops the calls of it.
  asm volatile("");
}

// For memory that is being written in order, and has reached `next`. Processors fetch too little
// ahead for such stores, which then hold up all the work behind them.
inline void PrefetchToWrite(const void* next) {
  Prefetch(std::bit_cast<const void*>(std::bit_cast<uintptr_t>(next) + 512));
}

}  // namespace sluice
