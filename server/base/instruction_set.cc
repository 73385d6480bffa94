#include "base/instruction_set.h"

#include <algorithm>
#include <atomic>

namespace sluice {
namespace {

InstructionSet OfProcessor() {
#ifdef __x86_64__
  __builtin_cpu_init();
  // The first processors with AVX-512 lack these, and slow down when they use it.
  if (__builtin_cpu_supports("avx512vbmi2") && __builtin_cpu_supports("avx512bitalg") &&
      __builtin_cpu_supports("avx512vpopcntdq") && __builtin_cpu_supports("vpclmulqdq"))
    return InstructionSet::kAvx512;
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi2"))
    return InstructionSet::kAvx2;
  if (__builtin_cpu_supports("sse4.2")) return InstructionSet::kSse4;
#endif
  return InstructionSet::kBaseline;
}

// Until it is initialised, it is the baseline.
std::atomic<InstructionSet> best = OfProcessor();

}  // namespace

InstructionSet BestInstructionSet() { return best.load(std::memory_order_relaxed); }

void LimitInstructionSet(InstructionSet most) { best = std::min(OfProcessor(), most); }

}  // namespace sluice
