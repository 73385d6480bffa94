#include "rpc/message_memory.h"

#include <algorithm>

#include "absl/time/clock.h"
#include "base/allocator.h"
#include "base/machine.h"

namespace sluice {
namespace {

// What gRPC has however full the server is, so that health checks and small calls get through.
constexpr size_t kLeastQuota = 16 * kMiB;

// The program itself doesn't count toward --memory.
constexpr size_t kProgramBytes = 32 * kMiB;

// The windows of all calls together fit in half of --memory, where that leaves them a useful size.
size_t WindowFor(const Limits& limits) {
  return std::clamp(limits.memory / 2 / limits.max_calls, 64 * kKiB, 2 * kMiB);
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

std::shared_ptr<void> MessageMemory::Hold(size_t bytes) {
  held_ += bytes;
  return {this, [bytes](MessageMemory* self) { self->held_ -= bytes; }};
}

void MessageMemory::Follow() {
  const std::lock_guard lock(mutex_);
  const size_t room = memory_.limit() + buffered_;
  const size_t size = held_ + std::max(kLeastQuota, std::min(room - std::min(room, memory_.used()),
                                                             memory_.limit()));
  if (std::max(size, quota_size_) - std::min(size, quota_size_) < kMiB) return;
  quota_size_ = size;
  quota_.Resize(size);
}

void MessageMemory::TrimIfOver() {
  const absl::Time now = absl::Now();
  if (now - last_look_ < absl::Milliseconds(2)) return;
  last_look_ = now;
  const size_t resident = ResidentMemory();
  least_resident_ = std::min(least_resident_, resident);
  // Unless it has grown, another trim would free nothing.
  if (resident <= memory_.limit() + kProgramBytes || resident < least_resident_ + 4 * kMiB) return;
  TrimHeap();
  least_resident_ = ResidentMemory();
}

void MessageMemory::MakeRoom(size_t bytes) {
  if (bytes < 2 * kMiB) return;
  Follow();
  // gRPC resets streams to meet its new quota on the polling thread, which takes a moment.
  for (int tries = 0; tries < 20 && ResidentMemory() + bytes > memory_.limit() + kProgramBytes;
       ++tries) {
    if (tries > 0) absl::SleepFor(absl::Milliseconds(2));
    TrimHeap();
  }
}

}  // namespace sluice
