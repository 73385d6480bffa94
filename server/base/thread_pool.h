#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>

namespace sluice {

// Runs tasks on threads that start when needed and end after some idle seconds. Thread-safe.
class ThreadPool {
 public:
  // Tasks queue once `max_threads` are busy.
  explicit ThreadPool(size_t max_threads) : max_threads_(max_threads) {}
  // Waits for every task.
  ~ThreadPool();

  size_t max_threads() const { return max_threads_; }

  void Run(std::function<void()> task);

 private:
  void Work();

  const size_t max_threads_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::condition_variable thread_ended_;
  std::deque<std::function<void()>> tasks_;
  size_t threads_ = 0;
  size_t idle_ = 0;
  bool stopping_ = false;
};

}  // namespace sluice
