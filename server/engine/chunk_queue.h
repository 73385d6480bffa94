#pragma once

#include <cstddef>
#include <memory>

#include "absl/status/status.h"
#include "base/budget.h"
#include "base/worker_pool.h"
#include "engine/lane.h"
#include "record/chunk.h"

namespace sluice {

// The chunks that a data set has yet to run. Helper threads run later ones into journals while the
// data set's own thread takes them in order, so the result is that of one thread. All methods are
// for that thread.
class ChunkQueue {
 public:
  ChunkQueue(const Course& course, WorkerPool& workers, size_t threads, Quota& memory);
  // Waits for the helpers that are running.
  ~ChunkQueue();

  bool empty() const { return size_ == 0; }
  // Whether it has enough to keep every thread busy.
  bool full() const;

  absl::Status Add(Chunks chunks);

  // Takes the first chunk through `lane` into `outlet`, which is the lane's own.
  absl::Status RunFirst(Lane& lane, Outlet& outlet);

 private:
  struct Work;
  struct Shared;

  WorkerPool& workers_;
  const size_t threads_;
  Budget budget_;
  Charge charge_;
  std::shared_ptr<Shared> shared_;
  bool is_keyed_;
  size_t size_ = 0;
  size_t bytes_ = 0;
};

}  // namespace sluice
