#include "base/budget.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/problem.h"

namespace sluice {

Quota::Cache::Cache(Quota& quota, std::function<void()> give_way) : quota_(quota) {
  const std::lock_guard lock(quota_.mutex_);
  place_ = quota_.caches_.insert(quota_.caches_.end(), std::move(give_way));
}

Quota::Cache::~Cache() {
  const std::lock_guard lock(quota_.mutex_);
  quota_.caches_.erase(place_);
}

bool Quota::Fits(size_t amount, size_t bound) const {
  if (used() + amount <= bound) return true;
  const std::lock_guard lock(mutex_);
  return std::ranges::any_of(caches_, [&](const auto& give_way) {
    give_way();
    return used() + amount <= bound;
  });
}

size_t Quota::FairShare() const {
  const size_t left = limit_ - std::min(limit_, used() + limit_ / 16);
  return std::clamp(left / (4 * budgets_ + 1), 8 * kKiB, kSmallHolding);
}

bool Quota::TryTake(size_t amount) {
  if (!Fits(amount, limit_)) return false;
  size_t before = used();
  do {
    if (before + amount > limit_) return false;
  } while (!used_.compare_exchange_weak(before, before + amount, std::memory_order_relaxed));
  return true;
}

absl::Status OutOfMemory(const Quota& memory) {
  return Failure(ProblemKind::kLimit, absl::StrCat("the server has used all of --memory (",
                                                   FormatSize(memory.limit()), ")"));
}

struct Budget::Account {
  Account(Quota& memory, size_t allowance, std::shared_ptr<Account> parent)
      : memory(memory), allowance(allowance), parent(std::move(parent)) {
    if (this->parent == nullptr) ++memory.budgets_;
  }
  ~Account() {
    if (parent == nullptr) --memory.budgets_;
  }

  size_t used_by_call() const { return parent == nullptr ? used.load() : parent->used_by_call(); }

  Quota& memory;
  const size_t allowance;
  const std::shared_ptr<Account> parent;
  std::atomic<size_t> used = 0;
  std::atomic<size_t> peak = 0;
  std::atomic<uint64_t> spilled = 0;
};

Budget::Budget(Quota& memory, size_t allowance)
    : account_(std::make_shared<Account>(memory, allowance, nullptr)) {}

Budget Budget::NewChild() const {
  Budget child;
  child.account_ = std::make_shared<Account>(account_->memory, account_->allowance, account_);
  return child;
}

void Budget::Take(size_t bytes) const {
  if (account_ == nullptr) return;
  // Taken first, so that two threads can't both get the last of it.
  TakeAnyway(bytes);
  if (const absl::Status status = Check(); !status.ok()) {
    Release(bytes);
    throw OutOfMemoryError(status);
  }
}

void Budget::TakeAnyway(size_t bytes) const {
  if (account_ == nullptr) return;
  account_->memory.Take(bytes);
  for (Account* account = account_.get(); account != nullptr; account = account->parent.get()) {
    const size_t used = account->used += bytes;
    for (size_t peak = account->peak;
         peak < used && !account->peak.compare_exchange_weak(peak, used);) {
    }
  }
}

void Budget::Release(size_t bytes) const {
  if (account_ == nullptr) return;
  account_->memory.Release(bytes);
  for (Account* account = account_.get(); account != nullptr; account = account->parent.get())
    account->used -= bytes;
}

bool Budget::ShouldSpill(size_t bytes) const {
  // A small holder would write many small pieces, and free next to nothing.
  const size_t allowance = account_->allowance;
  const size_t used = account_->used_by_call();
  const size_t worthwhile = allowance / (used / 3 * 2 > allowance ? 256 : 16);
  if (bytes >= worthwhile && used > allowance) return true;
  return bytes >= std::min(worthwhile, memory().FairShare()) && !memory().IsAmple();
}

bool Budget::HasRoomToPin() const {
  return account_->used_by_call() <= account_->allowance / 2 && memory().IsAmple();
}

absl::Status Budget::Check() const {
  const bool is_refused = account_->used_by_call() > kSmallHolding && !memory().HasRoomForMuch(0);
  return is_refused ? OutOfMemory(memory()) : absl::OkStatus();
}

void Budget::CountSpill(size_t bytes) const { account_->spilled += bytes; }
Quota& Budget::memory() const { return account_->memory; }
size_t Budget::peak() const { return account_->peak; }
uint64_t Budget::spilled() const { return account_->spilled; }

void Charge::Set(size_t bytes) {
  if (bytes > bytes_) budget_.TakeAnyway(bytes - bytes_);
  if (bytes < bytes_) budget_.Release(bytes_ - bytes);
  bytes_ = bytes;
}

void Charge::Reserve(size_t bytes) {
  if (bytes <= bytes_) return Set(bytes);
  budget_.Take(bytes - bytes_);
  bytes_ = bytes;
}

}  // namespace sluice
