#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>

#include "absl/functional/function_ref.h"

namespace sluice {

// The thread that waits for the network. It may serve a small call itself, since waking a worker
// would take nearly as long as the call. A second thread stands by, and takes its place within two
// milliseconds if the call turns out to be slow.
class Poller {
 public:
  // `poll` waits for an event and handles it, and returns false once there will be no more. It is
  // never run twice at once, except for the part that is inside TryRun().
  void Start(std::function<bool()> poll);
  // Waits until `poll` has returned false.
  void Join();

  // Runs `task` now, if this is the polling thread and it has time to spare.
  bool TryRun(absl::FunctionRef<void()> task);

 private:
  using Clock = std::chrono::steady_clock;

  void TakeTurns();
  // Returns once this thread should poll, or polling has ended.
  void StandBy(std::unique_lock<std::mutex>& lock);

  std::function<bool()> poll_;
  std::mutex mutex_;
  std::thread::id polling_thread_;
  bool has_ended_ = false;
  uint64_t tasks_started_ = 0;
  bool is_in_task_ = false;
  Clock::time_point next_task_allowed_;
  // The other thread sleeps while no tasks come.
  bool is_watched_ = false;
  std::condition_variable wake_standby_;
  std::array<std::thread, 2> threads_;
};

}  // namespace sluice
