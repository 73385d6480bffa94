// For code that is worth having only with AVX-512, and so isn't written with Highway.
#pragma once

#include "base/instruction_set.h"

#ifdef __x86_64__
#include <immintrin.h>

// Such a function may be called only if HasAvx512().
#define WITH_AVX512                                                             \
  __attribute__((                                                               \
      target("avx512bw,avx512cd,avx512dq,avx512vl,avx512vbmi,avx512vbmi2,bmi2," \
             "popcnt")))
#endif
