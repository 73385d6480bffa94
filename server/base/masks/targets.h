// The passes in this folder look at 64 bytes of a text at once, with the best instructions that the
// processor has. Highway compiles each of their files once for each instruction set. Only its
// headers are used: its library calibrates a timer as it loads, which would add 4 ms to every
// command.
#pragma once

#include <array>
#include <cstddef>

#include "base/instruction_set.h"

#define HWY_IS_DEBUG_BUILD 0
#define HWY_WANT_AVX3_DL
#define HWY_DISABLED_TARGETS \
  (HWY_SSSE3 | HWY_AVX3 | HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)

#include <hwy/detect_targets.h>

// The best version of a pass that this processor can run.
#if HWY_ARCH_X86_64 && (HWY_TARGETS & HWY_SSE4)
#define BEST_VERSION(name)                                                                  \
  [] {                                                                                      \
    static constexpr std::array kAll{HWY_STATIC_DISPATCH(name), N_SSE4::name, N_AVX2::name, \
                                     N_AVX3_DL::name};                                      \
    return kAll[static_cast<size_t>(BestInstructionSet())];                                 \
  }()
#else
#define BEST_VERSION(name) HWY_STATIC_DISPATCH(name)
#endif
