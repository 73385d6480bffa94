#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>

namespace sluice {

// Has threads do something brief in the order of their tickets. Each ticket must be used.
class Turns {
 public:
  // For one thread.
  uint32_t NewTicket() { return tickets_++; }

  // `work` must not throw.
  template <typename Work>
  auto Take(uint32_t ticket, Work work) {
    Await(ticket);
    auto result = work();
    ++turn_;
    turn_.notify_all();
    return result;
  }

 private:
  void Await(uint32_t ticket) {
    if (turn_ == ticket) return;
    // Waking up takes longer than most waits do.
    const auto patience_ends = std::chrono::steady_clock::now() + std::chrono::microseconds(50);
    for (uint32_t turn = 0; (turn = turn_) != ticket;) {
      if (std::chrono::steady_clock::now() > patience_ends) turn_.wait(turn);
    }
  }

  std::atomic<uint32_t> turn_ = 0;
  uint32_t tickets_ = 0;
};

}  // namespace sluice
