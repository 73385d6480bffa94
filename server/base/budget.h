#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <mutex>

#include "absl/status/status.h"

namespace sluice {

// An amount that all calls share: memory, or room on disk. Thread-safe.
class Quota {
 public:
  // While it lives, `give_way` is called, on any thread, when the quota runs short. It releases
  // what was kept only in case it is needed again, and must take nothing.
  class Cache {
   public:
    Cache(Quota& quota, std::function<void()> give_way);
    Cache(const Cache&) = delete;
    Cache& operator=(const Cache&) = delete;
    ~Cache();

   private:
    Quota& quota_;
    std::list<std::function<void()>>::iterator place_;
  };

  explicit Quota(size_t limit) : limit_(limit) {}

  size_t limit() const { return limit_; }
  size_t used() const { return used_.load(std::memory_order_relaxed); }

  void Take(size_t amount) { used_.fetch_add(amount, std::memory_order_relaxed); }
  void Release(size_t amount) { used_.fetch_sub(amount, std::memory_order_relaxed); }
  // The last of it is kept for those who ask for little, so that a large call fails alone.
  bool HasRoomForMuch(size_t amount) const { return Fits(amount, limit_ - limit_ / 16); }
  // Past half of it, calls spill and hold back.
  bool IsAmple() const { return Fits(0, limit_ / 2); }
  // Takes nothing if that would pass the limit.
  bool TryTake(size_t amount);

 private:
  // Has the caches give way if need be.
  bool Fits(size_t amount, size_t bound) const;

  const size_t limit_;
  std::atomic<size_t> used_ = 0;
  mutable std::mutex mutex_;
  std::list<std::function<void()>> caches_;
};

// What a call that has been admitted may always hold.
inline constexpr size_t kSmallHolding = size_t{256} * 1024;

// The refusal for want of `memory`.
absl::Status OutOfMemory(const Quota& memory);

// An account of the memory that something holds between records. A step's budget draws on its
// call's, and that on the server's. Used by one thread at a time.
class Budget {
 public:
  // A call's, which should hold no more than `allowance`.
  Budget(Quota& memory, size_t allowance) : memory_(memory), allowance_(allowance) {}
  explicit Budget(Budget* parent)
      : memory_(parent->memory_), allowance_(parent->allowance_), parent_(parent) {}
  Budget(const Budget&) = delete;
  Budget& operator=(const Budget&) = delete;

  // Whether a holder of `bytes` should move them to disk. Calls spill well before the server is
  // full, so that refusal comes last.
  bool ShouldSpill(size_t bytes) const;
  // Whether there is room for more of what can't be moved to disk later.
  bool HasRoomToPin() const;
  // Refuses a call that holds much, once the server is all but full.
  absl::Status Check() const;

  void CountSpill(size_t bytes) { spilled_ += bytes; }

  Quota& memory() const { return memory_; }
  size_t peak() const { return peak_; }
  uint64_t spilled() const { return spilled_; }

 private:
  friend class Charge;

  size_t UsedByCall() const { return parent_ == nullptr ? used_ : parent_->UsedByCall(); }

  Quota& memory_;
  const size_t allowance_;
  Budget* parent_ = nullptr;
  size_t used_ = 0;
  size_t peak_ = 0;
  uint64_t spilled_ = 0;
};

// One holder's share of a budget, given back when the holder goes.
class Charge {
 public:
  explicit Charge(Budget& budget) : budget_(budget) {}
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge() { Set(0); }

  size_t bytes() const { return bytes_; }

  // Returns whether that changed the charge. It is cheap when it doesn't.
  bool Set(size_t bytes) {
    if (bytes == bytes_) return false;
    Change(bytes);
    return true;
  }

 private:
  void Change(size_t bytes);

  Budget& budget_;
  size_t bytes_ = 0;
};

}  // namespace sluice
