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

bool Budget::ShouldSpill(size_t bytes) const {
  // A small holder would write many small pieces, and free next to nothing.
  const size_t worthwhile = allowance_ / 16;
  if (UsedByCall() > allowance_ && bytes >= worthwhile) return true;
  return bytes >= std::min(worthwhile, 256 * kKiB) && !memory_.IsAmple();
}

bool Budget::HasRoomToPin() const { return UsedByCall() <= allowance_ / 2 && memory_.IsAmple(); }

absl::Status Budget::Check() const {
  const bool is_refused = UsedByCall() > kSmallHolding && !memory_.HasRoomForMuch(0);
  return is_refused ? OutOfMemory(memory_) : absl::OkStatus();
}

void Charge::Change(size_t bytes) {
  for (Budget* budget = &budget_; budget != nullptr; budget = budget->parent_) {
    budget->used_ = budget->used_ - bytes_ + bytes;
    budget->peak_ = std::max(budget->peak_, budget->used_);
  }
  if (bytes > bytes_) {
    budget_.memory_.Take(bytes - bytes_);
  } else {
    budget_.memory_.Release(bytes_ - bytes);
  }
  bytes_ = bytes;
}

}  // namespace sluice
