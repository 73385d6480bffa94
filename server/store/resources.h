#pragma once

#include "base/budget.h"
#include "base/cancellation.h"
#include "base/limits.h"
#include "base/parallel.h"

namespace sluice {

// What a store draws on. All that it refers to must outlive the store.
struct Resources {
  const Limits& limits;
  const Cancellation& cancellation;
  // The store charges it, whichever is current.
  Budget budget;
  Quota& disk;
  Parallel parallel;
};

// Whether a store should move its `bytes` of groups to disk.
inline bool IsWorthSpilling(size_t bytes, const Resources& resources) {
  // A few small groups would be back at once.
  constexpr size_t kLeastBytes = 8 * kKiB;
  return (bytes >= kLeastBytes || bytes >= resources.limits.call_memory) &&
         resources.budget.ShouldSpill(bytes);
}

}  // namespace sluice
