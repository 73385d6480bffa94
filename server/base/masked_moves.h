// Moves of a few bytes that don't branch on how many, which is often chance. They are too small to
// be worth a call, and a compiler can't inline AVX-512 into code for any processor, so they are
// assembly. Only bytes.h uses them.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "absl/base/config.h"
#include "absl/strings/string_view.h"
#include "base/instruction_set.h"

namespace sluice {

inline constexpr size_t kMostMaskedBytes = 32;

// GCC doesn't let them name their registers, and a sanitizer wouldn't see what they touch.
#if defined(__x86_64__) && defined(__clang__) && !defined(ABSL_HAVE_ADDRESS_SANITIZER) && \
    !defined(ABSL_HAVE_THREAD_SANITIZER)

inline bool HasMaskedMoves() { return HasAvx512(); }

// Up to sixteen bytes, with zeros after them.
[[gnu::always_inline]] inline std::array<uint64_t, 2> LoadMasked(absl::string_view bytes) {
  uint64_t low = 0;
  uint64_t high = 0;
  asm("bzhi %[size], %[ones], %[low]; kmovq %[low], %%k1;"
      "vmovdqu8 %[bytes], %%xmm16%{%%k1%}%{z%}; vmovq %%xmm16, %[low]; vpextrq $1, %%xmm16, %[high]"
      : [low] "=&r"(low), [high] "=r"(high)
      : [size] "r"(bytes.size()), [ones] "r"(~uint64_t{0}),
        [bytes] "m"(*reinterpret_cast<const char(*)[16]>(bytes.data()))
      : "k1", "xmm16", "cc");
  return {low, high};
}

// NOLINTNEXTLINE(readability-non-const-parameter): the assembly writes to it.
[[gnu::always_inline]] inline void CopyMasked(absl::string_view bytes, char* out) {
  uint64_t mask = ~uint64_t{0};
  asm volatile(
      "bzhi %[size], %[mask], %[mask]; kmovq %[mask], %%k1;"
      "vmovdqu8 %[bytes], %%ymm16%{%%k1%}%{z%}; vmovdqu8 %%ymm16, %[out]%{%%k1%}"
      : [mask] "+&r"(mask), [out] "+m"(*reinterpret_cast<char(*)[kMostMaskedBytes]>(out))
      : [size] "r"(bytes.size()), [bytes] "m"(*reinterpret_cast<const char(*)[kMostMaskedBytes]>(
                                      bytes.data()))
      : "k1", "xmm16", "cc");
}

#else

constexpr bool HasMaskedMoves() { return false; }
inline std::array<uint64_t, 2> LoadMasked(absl::string_view /*bytes*/) { __builtin_trap(); }
inline void CopyMasked(absl::string_view /*bytes*/, char* /*out*/) { __builtin_trap(); }

#endif

}  // namespace sluice
