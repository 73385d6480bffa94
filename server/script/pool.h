#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "base/budget.h"
#include "base/cancellation.h"
#include "base/limits.h"
#include "script/process.h"

namespace sluice::script {

// The script workers of a server. It starts them when they are needed, and a thread of its own
// kills those that pass a limit or whose call was cancelled. Thread-safe.
class Pool {
 public:
  // The right to lease some workers. A run takes all that it needs at once, so that two runs never
  // wait for each other's.
  using Reservation = std::shared_ptr<void>;
  // A worker with a fresh scope, which goes back to the pool when this does.
  using Lease = std::shared_ptr<Process>;

  Pool(const Limits& limits, Quota& memory);
  ~Pool();

  // Waits up to the script timeout for other calls to finish.
  absl::StatusOr<Reservation> Reserve(size_t workers, const Cancellation& cancellation);
  // The caller must have reserved it. `cancellation` must outlive the lease.
  absl::StatusOr<Lease> Take(const Cancellation& cancellation);

  // A worker that nobody has reserved, or null. It waits for nothing, so the worker may not have
  // greeted yet. It is killed as soon as a reservation needs its place, or memory is not ample.
  Lease TakeSpare(const Cancellation& cancellation);

  // The workers that are running.
  size_t size() {
    const std::lock_guard lock(mutex_);
    return workers_.size();
  }

  // A syntax error is a FaultAt().
  absl::Status CheckSyntax(absl::string_view code);

 private:
  struct Worker {
    std::unique_ptr<Process> process;
    // Null while it is idle.
    const Cancellation* user = nullptr;
    bool is_spare = false;
    size_t charged = 0;
    uint64_t ticket = 0;
    // When it took that ticket, or became idle.
    absl::Time since;
  };
  using Workers = std::list<Worker>;

  absl::Status CheckSyntaxOnce(absl::string_view code);
  // An idle worker, or else a new one.
  absl::StatusOr<Lease> TakeAny(const Cancellation& user, bool is_spare);
  Lease LeaseOf(Workers::iterator worker, const Cancellation& user, bool is_spare);
  void GiveBack(Workers::iterator worker);
  // These need the lock. The caller lets `retired` go without it, because that waits for processes.
  void Retire(Workers::iterator worker, Workers& retired);
  // Kills spare workers until no more than `kept` are left.
  void RevokeSpares(size_t kept);
  void Inspect(Worker& worker, absl::Time now);
  void Watch();

  const Limits& limits_;
  Quota& memory_;
  std::mutex mutex_;
  std::condition_variable freed_;
  std::condition_variable wake_watcher_;
  Workers workers_;  // The most recently used first.
  size_t reserved_ = 0;
  // Changed only under the lock.
  std::atomic<size_t> spares_ = 0;
  bool watcher_dozes_ = false;
  bool stopping_ = false;
  std::thread watcher_;
  // It takes the lock, so the quota must not be asked for room under that.
  Quota::Cache spare_memory_;
};

}  // namespace sluice::script
