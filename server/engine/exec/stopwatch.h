#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <utility>

namespace sluice {

// Shares out one thread's time among steps. Reading the clock costs as much as a small step, so
// after the first records it times one in many, and counts that one for them all.
class Stopwatch {
 public:
  using Clock = std::chrono::steady_clock;

  // From now on time goes to `account`, or nowhere if that is null. Returns the one before.
  Clock::duration* Switch(Clock::duration* account) {
    if (weight_ > 0) Lap();
    return std::exchange(account_, account);
  }

  // Whether time is going nowhere.
  bool idle() const { return account_ == nullptr; }

  void NextRecord() {
    if (++records_ < next_timed_) [[likely]]
      return Weigh(0);
    // Odd, so as not to keep step with what happens every so many records.
    const auto stride = static_cast<uint32_t>(std::min<uint64_t>(records_ / 4, kLongestStride) | 1);
    next_timed_ = records_ + stride;
    Weigh(stride);
  }

  // Times what follows exactly, up to the next record.
  void Attend() { Weigh(1); }

 private:
  static constexpr uint32_t kLongestStride = 251;

  void Weigh(uint32_t weight) {
    if (weight_ > 0 || weight > 0) Lap();
    weight_ = weight;
  }

  [[gnu::noinline]] void Lap() {
    // What takes this long is a rare event, such as a spill, and stands only for itself.
    constexpr std::chrono::microseconds kRare(200);
    const Clock::time_point now = Clock::now();
    const Clock::duration lap = now - std::exchange(last_, now);
    if (account_ != nullptr && weight_ > 0) *account_ += lap < kRare ? lap * weight_ : lap;
  }

  Clock::duration* account_ = nullptr;
  Clock::time_point last_;
  uint64_t records_ = 0;
  uint64_t next_timed_ = 0;
  uint32_t weight_ = 0;
};

}  // namespace sluice
