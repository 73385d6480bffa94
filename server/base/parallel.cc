#include "base/parallel.h"

#include <algorithm>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <utility>

#include "base/budget.h"
#include "base/worker_pool.h"

namespace sluice {
namespace {

// It outlives ForEach() while a task waits for a thread. That task then finds nothing left to do.
struct Loop {
  void Work(std::unique_lock<std::mutex>& lock) {
    const Budget::Scope scope(budget);
    while (next < end) {
      const size_t number = next++;
      ++running;
      lock.unlock();
      absl::Status status = CatchOutOfMemory([&] { return work(number); });
      lock.lock();
      if (!status.ok() && number < end) {
        end = number;
        failure = std::move(status);
      }
      if (--running == 0) idle.notify_one();
    }
  }

  absl::FunctionRef<absl::Status(size_t)> work;
  size_t end;
  Budget budget = Budget::Current();
  size_t next = 0;
  size_t running = 0;
  absl::Status failure;
  std::mutex mutex;
  std::condition_variable idle;
};

}  // namespace

absl::Status Parallel::ForEach(size_t count, absl::FunctionRef<absl::Status(size_t)> work) const {
  const std::shared_ptr<Loop> loop(new Loop{work, count});
  for (size_t thread = 1; thread < std::min(threads_, count); ++thread) {
    pool_->Run([loop] {
      std::unique_lock lock(loop->mutex);
      loop->Work(lock);
    });
  }
  std::unique_lock lock(loop->mutex);
  loop->Work(lock);
  loop->idle.wait(lock, [&] { return loop->running == 0; });
  return std::exchange(loop->failure, absl::OkStatus());
}

}  // namespace sluice
