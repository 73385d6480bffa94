#pragma once

#include <grpcpp/resource_quota.h>

#include <atomic>
#include <cstddef>
#include <memory>
#include <mutex>

#include "absl/time/time.h"
#include "base/budget.h"
#include "base/limits.h"

namespace sluice {

// Keeps the buffers into which gRPC receives within what the engine leaves of --memory.
// Thread-safe.
//
// gRPC shows a message only once it has all of it, whatever its size, and an idle stream can't be
// watched without letting its next message in. So the only bound is gRPC's own quota, past which it
// resets streams, and this has that quota follow --memory.
class MessageMemory {
 public:
  MessageMemory(Quota& memory, const Limits& limits);

  Quota& memory() { return memory_; }
  const grpc::ResourceQuota& quota() const { return quota_; }
  // How much a caller may send on one stream before the server asks for it.
  size_t window() const { return window_; }

  // Charges --memory for bytes that are in gRPC's buffers, and so on its quota too.
  void TakeBuffered(size_t bytes);
  void ReleaseBuffered(size_t bytes);

  // While the result lives, gRPC's quota has room for `bytes` that the engine still points into,
  // and has charged itself.
  std::shared_ptr<void> Hold(size_t bytes);

  // Fits gRPC's quota to what is in use now. It is cheap when little has changed.
  void Follow();
  // Gives free memory back if the process is past --memory. Only for the polling thread.
  void TrimIfOver();
  // Comes before `bytes` are allocated that have been charged already. The allocator keeps gRPC's
  // old buffers, but can't make a large block of them, so this frees them if need be.
  void MakeRoom(size_t bytes);

 private:
  Quota& memory_;
  const size_t window_;
  std::atomic<size_t> buffered_ = 0;
  std::atomic<size_t> held_ = 0;
  std::mutex mutex_;
  grpc::ResourceQuota quota_;
  size_t quota_size_ = 0;
  absl::Time last_look_;
  // Since the last trim.
  size_t least_resident_ = 0;
};

}  // namespace sluice
