#include "rpc/message_memory.h"

#include <algorithm>

#include "base/allocator.h"
#include "base/machine.h"

namespace sluice {
namespace {

// What gRPC has however full the server is, so that health checks and small calls get through.
constexpr size_t kLeastQuota = 16 * kMiB;

// The windows of all calls together fit in half of --memory, where that leaves them a useful size.
size_t WindowFor(const Limits& limits) {
  return std::clamp(limits.memory / 2 / limits.max_calls, 64 * kKiB, 512 * kKiB);
}

}  // namespace

MessageMemory::MessageMemory(Quota& memory, const Limits& limits)
    : memory_(memory), window_(WindowFor(limits)) {
  Follow();
}

void MessageMemory::TakeBuffered(size_t bytes) {
  buffered_ += bytes;
  memory_.Take(bytes);
}

void MessageMemory::ReleaseBuffered(size_t bytes) {
  memory_.Release(bytes);
  buffered_ -= bytes;
}

void MessageMemory::Follow() {
  const std::lock_guard lock(mutex_);
  const size_t room = memory_.limit() + buffered_;
  const size_t size =
      kLeastQuota + std::min(room - std::min(room, memory_.used()), memory_.limit());
  if (std::max(size, quota_size_) - std::min(size, quota_size_) < kMiB) return;
  quota_size_ = size;
  quota_.Resize(size);
}

void MessageMemory::MakeRoom(size_t bytes) {
  if (bytes < 2 * kMiB) return;
  Follow();
  if (ResidentMemory() + bytes > memory_.limit()) TrimHeap();
}

}  // namespace sluice
