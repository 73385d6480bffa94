#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <new>
#include <utility>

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
  // How much one holder may then keep, so that what is left lasts however many more calls come.
  size_t FairShare() const;
  // Takes nothing if that would pass the limit.
  bool TryTake(size_t amount);

 private:
  friend class Budget;

  // Has the caches give way if need be.
  bool Fits(size_t amount, size_t bound) const;

  const size_t limit_;
  std::atomic<size_t> used_ = 0;
  // The budgets that draw on it directly. A call has a few.
  std::atomic<size_t> budgets_ = 0;
  mutable std::mutex mutex_;
  std::list<std::function<void()>> caches_;
};

// What a call that has been admitted may always hold.
inline constexpr size_t kSmallHolding = size_t{256} * 1024;

// The refusal for want of `memory`.
absl::Status OutOfMemory(const Quota& memory);

// What an allocation that its budget refuses throws. It is the server's only exception: whoever
// opens a Budget::Scope catches it with CatchOutOfMemory(), and then only destroys what was at
// work.
struct OutOfMemoryError : std::bad_alloc {
  explicit OutOfMemoryError(absl::Status status) : status(std::move(status)) {}

  absl::Status status;
};

template <typename Work>
auto CatchOutOfMemory(Work work) -> decltype(work()) {
  try {
    return work();
  } catch (const OutOfMemoryError& error) {
    return error.status;
  }
}

// An account of memory. A step's draws on its call's, and that on the server's quota. Copies share
// one account. Thread-safe.
//
// Nobody charges it by hand. Arenas, buffers and the containers of allocator.h charge the budget
// that is current on their thread.
class Budget {
 public:
  // While it lives, `budget` is current on this thread.
  class Scope {
   public:
    explicit Scope(const Budget& budget) : before_(std::exchange(current_, &budget)) {}
    explicit Scope(Budget&&) = delete;
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { current_ = before_; }

   private:
    const Budget* before_;
  };

  // One that counts nothing, and can only be charged.
  Budget() = default;
  // A call's, which should hold no more than `allowance`. `memory` must outlive every copy's use.
  Budget(Quota& memory, size_t allowance);

  static Budget Current() { return current_ == nullptr ? Budget() : *current_; }
  Budget NewChild() const;

  // Throws OutOfMemoryError where Check() would then fail.
  void Take(size_t bytes) const;
  void Release(size_t bytes) const;

  // Whether a holder of `bytes` should move them to disk. Calls spill well before the server is
  // full, so that refusal comes last.
  bool ShouldSpill(size_t bytes) const;
  // Whether there is room for more of what can't be moved to disk later.
  bool HasRoomToPin() const;
  // Refuses a call that holds much, once the server is all but full.
  absl::Status Check() const;

  void CountSpill(size_t bytes) const;

  Quota& memory() const;
  size_t peak() const;
  uint64_t spilled() const;

 private:
  friend class Charge;
  struct Account;

  void TakeAnyway(size_t bytes) const;

  static inline thread_local const Budget* current_ = nullptr;

  std::shared_ptr<Account> account_;
};

// Memory that a library allocated, charged to a budget until this goes.
class Charge {
 public:
  explicit Charge(Budget budget = Budget::Current()) : budget_(std::move(budget)) {}
  Charge(const Charge&) = delete;
  Charge& operator=(const Charge&) = delete;
  ~Charge() { Set(0); }

  size_t bytes() const { return bytes_; }

  // For what is allocated already. It never refuses: ask the budget's Check().
  void Set(size_t bytes);
  // For what is about to be. It throws as Budget::Take() does.
  void Reserve(size_t bytes);

 private:
  Budget budget_;
  size_t bytes_ = 0;
};

}  // namespace sluice
