#include "base/worker_pool.h"

#include <system_error>
#include <utility>

namespace sluice {
namespace {

constexpr std::chrono::milliseconds kTurn(2);
constexpr std::chrono::milliseconds kTimeSlice(20);
constexpr std::chrono::seconds kIdleTime(1);

}  // namespace

struct WorkerPool::Worker {
  explicit Worker(WorkerPool& owner) : pool(owner) {}

  WorkerPool& pool;
  std::condition_variable wake;
  // The one that it is about to run.
  std::function<void()> task;
  bool is_counted = false;
  Clock::time_point counted_since;
  // Only its own thread uses this.
  bool is_blocking = false;
};

WorkerPool::Worker*& WorkerPool::CurrentWorker() {
  thread_local Worker* worker = nullptr;
  return worker;
}

WorkerPool::Blocking::Blocking() : worker_(CurrentWorker()) {
  if (worker_ != nullptr && std::exchange(worker_->is_blocking, true)) worker_ = nullptr;
  if (worker_ == nullptr) return;
  const std::lock_guard lock(worker_->pool.mutex_);
  worker_->pool.SetCounted(*worker_, false);
  worker_->pool.Dispatch();
}

// It doesn't wait for a place, since it may hold a lock that the running tasks need.
WorkerPool::Blocking::~Blocking() {
  if (worker_ == nullptr) return;
  worker_->is_blocking = false;
  const std::lock_guard lock(worker_->pool.mutex_);
  worker_->pool.SetCounted(*worker_, true);
}

WorkerPool::WorkerPool(size_t size) : size_(size), watcher_([this] { WatchTimeSlices(); }) {}

WorkerPool::~WorkerPool() {
  std::unique_lock lock(mutex_);
  stopping_ = true;
  for (Worker* worker : idle_) worker->wake.notify_one();
  worker_ended_.wait(lock, [this] { return workers_.empty() && tasks_.empty(); });
  wake_watcher_.notify_one();
  lock.unlock();
  watcher_.join();
}

void WorkerPool::Run(std::function<void()> task) {
  const std::lock_guard lock(mutex_);
  tasks_.push_back(std::move(task));
  Dispatch();
}

bool WorkerPool::ShouldYield() {
  const Worker* worker = CurrentWorker();
  if (worker == nullptr || Clock::now() - worker->counted_since < kTurn) return false;
  const std::lock_guard lock(worker->pool.mutex_);
  // Past its time slice, it is running beside those that took its place.
  return !worker->pool.tasks_.empty() || !worker->is_counted;
}

void WorkerPool::Dispatch() {
  while (!tasks_.empty() && counted_ < size_ && (!idle_.empty() || StartWorker())) {
    Worker& worker = *idle_.back();
    idle_.pop_back();
    Assign(worker);
    worker.wake.notify_one();
  }
  if (!tasks_.empty() && !std::exchange(is_watching_, true)) wake_watcher_.notify_one();
}

bool WorkerPool::StartWorker() {
  const auto worker = workers_.emplace(workers_.end(), *this);
  try {
    std::thread([this, worker] { Work(worker); }).detach();
  } catch (const std::system_error&) {
    // The system allows no more threads. The watcher will try again.
    workers_.erase(worker);
    return false;
  }
  idle_.push_back(&*worker);
  return true;
}

void WorkerPool::Assign(Worker& worker) {
  worker.task = std::move(tasks_.front());
  tasks_.pop_front();
  SetCounted(worker, true);
}

void WorkerPool::SetCounted(Worker& worker, bool is_counted) {
  if (std::exchange(worker.is_counted, is_counted)) --counted_;
  if (!is_counted) return;
  ++counted_;
  worker.counted_since = Clock::now();
}

void WorkerPool::Work(std::list<Worker>::iterator worker) {
  CurrentWorker() = &*worker;
  std::unique_lock lock(mutex_);
  const auto is_called = [&] { return worker->task || stopping_; };
  while (true) {
    if (workers_.size() > size_) {
      worker->wake.wait_for(lock, kIdleTime, is_called);
    } else {
      worker->wake.wait(lock, is_called);
    }
    if (!worker->task && (stopping_ || workers_.size() > size_)) break;
    if (!worker->task) continue;
    std::function<void()> task = std::exchange(worker->task, nullptr);
    lock.unlock();
    task();
    task = nullptr;  // What it holds may take locks as it goes.
    lock.lock();
    SetCounted(*worker, false);
    if (!tasks_.empty() && counted_ < size_) {
      Assign(*worker);
    } else {
      idle_.push_back(&*worker);
    }
  }
  std::erase(idle_, &*worker);
  workers_.erase(worker);
  worker_ended_.notify_all();
}

void WorkerPool::WatchTimeSlices() {
  std::unique_lock lock(mutex_);
  while (!(stopping_ && workers_.empty() && tasks_.empty())) {
    is_watching_ = !tasks_.empty();
    if (!is_watching_) wake_watcher_.wait(lock);
    if (!is_watching_) continue;
    const Clock::time_point now = Clock::now();
    for (Worker& worker : workers_) {
      if (worker.is_counted && now - worker.counted_since >= kTimeSlice) SetCounted(worker, false);
    }
    Dispatch();
    wake_watcher_.wait_for(lock, kTimeSlice / 2);
  }
}

}  // namespace sluice
