#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>

namespace sluice {

// A thread that runs `task` after each `pause`, until it is destroyed.
inline std::jthread RunPeriodically(std::chrono::milliseconds pause, std::function<void()> task) {
  return std::jthread([pause, task = std::move(task)](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any never;
    while (!never.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) task();
  });
}

}  // namespace sluice
