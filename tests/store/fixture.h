#pragma once

#include <gtest/gtest.h>

#include <cstddef>

#include "base/worker_pool.h"
#include "store/resources.h"

namespace sluice {

// What a store draws on, with room for `call_memory`. It checks that all is given back.
struct TestResources {
  explicit TestResources(size_t call_memory = kGiB, size_t memory_limit = 4 * kGiB)
      : limits{.call_memory = call_memory, .memory = memory_limit} {}
  ~TestResources() {
    EXPECT_EQ(memory.used(), 0);
    EXPECT_EQ(disk.used(), 0);
  }

  const Limits limits;
  Cancellation cancellation;
  Quota memory{limits.memory};
  Quota disk{limits.spill_limit};
  WorkerPool pool{2};
  const Resources resources{limits, cancellation, Budget(memory, limits.call_memory), disk,
                            Parallel(pool, 2)};
  const Budget::Scope scope{resources.budget};
};

}  // namespace sluice
