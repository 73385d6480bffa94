// Which version runs of the code that has one for each instruction set.
#pragma once

#include <cstdint>

namespace sluice {

// Each includes those before it. Only x86-64 has more than the first.
enum class InstructionSet : uint8_t { kBaseline, kSse4, kAvx2, kAvx512 };

// The best that the processor has, within the limit.
InstructionSet BestInstructionSet();
inline bool HasAvx512() { return BestInstructionSet() == InstructionSet::kAvx512; }

// For tests, which check every version that the machine can run. Thread-safe.
void LimitInstructionSet(InstructionSet most);

}  // namespace sluice
