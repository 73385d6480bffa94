#pragma once

#include <atomic>

#include "absl/status/status.h"

namespace sluice {

// Tells a call's work to stop. Every long loop checks it. Thread-safe.
class Cancellation {
 public:
  void Cancel() { cancelled_.store(true, std::memory_order_relaxed); }
  bool cancelled() const { return cancelled_.load(std::memory_order_relaxed); }

  absl::Status Check() const {
    return cancelled() ? absl::CancelledError("the call was cancelled") : absl::OkStatus();
  }

 private:
  std::atomic<bool> cancelled_ = false;
};

}  // namespace sluice
