#pragma once

#include <chrono>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

namespace sluice {

// Runs tasks, first in and first out, `size` of them at once. A task doesn't count toward that
// while it is Blocking, or once it has run for a time slice, so no task can starve the others.
// Threads start when needed, and those beyond `size` end when idle. Thread-safe.
class WorkerPool {
  struct Worker;

 public:
  // A scope in which this thread waits for something other than a processor. It may be nested, and
  // does nothing on a thread that is no pool's.
  class Blocking {
   public:
    Blocking();
    Blocking(const Blocking&) = delete;
    Blocking& operator=(const Blocking&) = delete;
    ~Blocking();

   private:
    Worker* worker_;  // Null if there is nothing to undo.
  };

  explicit WorkerPool(size_t size);
  // Waits for every task.
  ~WorkerPool();

  size_t size() const { return size_; }

  void Run(std::function<void()> task);

  // Whether this thread's task has had its turn while others wait. A task that can should then
  // Run() the rest of its work and return, which saves starting a thread for them.
  static bool ShouldYield();

 private:
  using Clock = std::chrono::steady_clock;

  // The calling thread's, or null.
  static Worker*& CurrentWorker();

  // These need the lock.
  void Dispatch();
  bool StartWorker();
  void Assign(Worker& worker);
  void SetCounted(Worker& worker, bool is_counted);

  void Work(std::list<Worker>::iterator worker);
  void WatchTimeSlices();

  const size_t size_;
  std::mutex mutex_;
  std::deque<std::function<void()>> tasks_;
  std::list<Worker> workers_;
  // The last to become idle is used first, so that the others can end.
  std::vector<Worker*> idle_;
  size_t counted_ = 0;
  bool stopping_ = false;
  std::condition_variable worker_ended_;
  // The watcher sleeps until tasks have to wait.
  bool is_watching_ = false;
  std::condition_variable wake_watcher_;
  std::thread watcher_;
};

}  // namespace sluice
