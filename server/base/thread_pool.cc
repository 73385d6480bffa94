#include "base/thread_pool.h"

#include <chrono>
#include <thread>
#include <utility>

namespace sluice {

ThreadPool::~ThreadPool() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  wake_.notify_all();
  thread_ended_.wait(lock, [this] { return threads_ == 0; });
}

void ThreadPool::Run(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  if (tasks_.size() > idle_ && threads_ < max_threads_) {
    ++threads_;
    std::thread([this] { Work(); }).detach();
  } else {
    wake_.notify_one();
  }
}

void ThreadPool::Work() {
  constexpr std::chrono::seconds kIdleTime(5);
  std::unique_lock lock(mutex_);
  while (true) {
    ++idle_;
    wake_.wait_for(lock, kIdleTime, [this] { return stopping_ || !tasks_.empty(); });
    --idle_;
    if (tasks_.empty()) break;
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    task();
    task = nullptr;  // What it holds may take locks as it goes.
    lock.lock();
  }
  --threads_;
  thread_ended_.notify_all();
}

}  // namespace sluice
