#pragma once

#include <cstddef>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"

namespace sluice {

class WorkerPool;

// A call's right to some of a pool's threads.
class Parallel {
 public:
  // The calling thread alone.
  Parallel() = default;
  Parallel(WorkerPool& pool, size_t threads) : pool_(&pool), threads_(threads) {}

  size_t threads() const { return threads_; }
  WorkerPool& pool() const { return *pool_; }

  // Runs `work` for each number below `count`, on this thread and any others that are free, under
  // this thread's budget. Returns the failure of the lowest number that has one.
  absl::Status ForEach(size_t count, absl::FunctionRef<absl::Status(size_t)> work) const;

 private:
  WorkerPool* pool_ = nullptr;
  size_t threads_ = 1;
};

}  // namespace sluice
