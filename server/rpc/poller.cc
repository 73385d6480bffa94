#include "rpc/poller.h"

#include <utility>

namespace sluice {

void Poller::Start(std::function<bool()> poll) {
  const std::lock_guard lock(mutex_);
  poll_ = std::move(poll);
  for (std::thread& thread : threads_) thread = std::thread([this] { TakeTurns(); });
  polling_thread_ = threads_.front().get_id();
}

void Poller::Join() {
  for (std::thread& thread : threads_) thread.join();
}

bool Poller::TryRun(absl::FunctionRef<void()> task) {
  const Clock::time_point start = Clock::now();
  std::unique_lock lock(mutex_);
  if (polling_thread_ != std::this_thread::get_id() || is_in_task_ || start < next_task_allowed_)
    return false;
  ++tasks_started_;
  is_in_task_ = true;
  const bool was_watched = std::exchange(is_watched_, true);
  lock.unlock();
  if (!was_watched) wake_standby_.notify_one();
  task();
  const Clock::time_point end = Clock::now();
  lock.lock();
  is_in_task_ = false;
  // Tasks get at most half of its time, so that a heavy load goes to the workers.
  next_task_allowed_ = end + (end - start);
  return true;
}

void Poller::TakeTurns() {
  std::unique_lock lock(mutex_);
  while (!has_ended_) {
    if (polling_thread_ != std::this_thread::get_id()) {
      StandBy(lock);
      continue;
    }
    lock.unlock();
    const bool has_more = poll_();
    lock.lock();
    has_ended_ = has_ended_ || !has_more;
  }
  wake_standby_.notify_one();
}

void Poller::StandBy(std::unique_lock<std::mutex>& lock) {
  constexpr std::chrono::milliseconds kPatience(1);
  while (true) {
    const uint64_t started_before = tasks_started_;
    if (wake_standby_.wait_for(lock, kPatience, [this] { return has_ended_; })) return;
    if (tasks_started_ != started_before) continue;
    if (is_in_task_) break;
    is_watched_ = false;
    wake_standby_.wait(lock, [this] { return is_watched_ || has_ended_; });
  }
  polling_thread_ = std::this_thread::get_id();
}

}  // namespace sluice
