#include "script/pool.h"

#include <algorithm>
#include <chrono>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/time/clock.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "base/worker_pool.h"
#include "expr/syntax/fault.h"

namespace sluice::script {
namespace {

constexpr std::chrono::milliseconds kTick(10);
constexpr absl::Duration kIdleTime = absl::Seconds(30);
// What a worker is charged at least.
constexpr size_t kWorkerBytes = 12 * kMiB;

}  // namespace

Pool::Pool(const Limits& limits, Quota& memory)
    : limits_(limits), memory_(memory), spare_memory_(memory, [this] {
        if (spares_ == 0) return;
        const std::lock_guard lock(mutex_);
        RevokeSpares(0);
      }) {}

Pool::~Pool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_watcher_.notify_one();
  if (watcher_.joinable()) watcher_.join();
}

absl::StatusOr<Pool::Reservation> Pool::Reserve(size_t workers, const Cancellation& cancellation) {
  if (workers == 0) return nullptr;
  const absl::Time deadline = absl::Now() + limits_.script_timeout;
  std::unique_lock lock(mutex_);
  while (reserved_ + workers > limits_.script_workers) {
    RETURN_IF_ERROR(cancellation.Check());
    if (workers > limits_.script_workers || absl::Now() > deadline) {
      return Failure(
          ProblemKind::kLimit,
          absl::StrCat("the call needs ", Counted(workers, "script worker"), ", and ", reserved_,
                       " of --script-workers (", limits_.script_workers, ") are in use"));
    }
    const WorkerPool::Blocking blocking;
    freed_.wait_for(lock, 5 * kTick);
  }
  reserved_ += workers;
  RevokeSpares(limits_.script_workers - reserved_);
  return Reservation(this, [workers](Pool* pool) {
    const std::lock_guard release_lock(pool->mutex_);
    pool->reserved_ -= workers;
    pool->freed_.notify_all();
  });
}

absl::StatusOr<Pool::Lease> Pool::TakeAny(const Cancellation& user, bool is_spare) {
  {
    Workers retired;
    const std::lock_guard lock(mutex_);
    if (is_spare && reserved_ + spares_ >= limits_.script_workers) return nullptr;
    for (auto next = workers_.begin(); next != workers_.end();) {
      const auto worker = next++;
      if (worker->user != nullptr) continue;
      if (worker->process->IsQuiet()) return LeaseOf(worker, user, is_spare);
      Retire(worker, retired);
    }
  }
  ASSIGN_OR_RETURN(std::unique_ptr<Process> process, Process::Spawn(limits_));
  if (!memory_.TryTake(kWorkerBytes)) return OutOfMemory(memory_);
  const std::lock_guard lock(mutex_);
  workers_.push_front({.process = std::move(process), .charged = kWorkerBytes});
  if (!watcher_.joinable()) watcher_ = std::thread([this] { Watch(); });
  Lease lease = LeaseOf(workers_.begin(), user, is_spare);
  // Another call may have taken the last place meanwhile.
  RevokeSpares(limits_.script_workers - reserved_);
  return lease;
}

Pool::Lease Pool::TakeSpare(const Cancellation& cancellation) {
  if (memory_.used() + kWorkerBytes > memory_.limit() / 2) return nullptr;
  return TakeAny(cancellation, /*is_spare=*/true).value_or(nullptr);
}

absl::StatusOr<Pool::Lease> Pool::Take(const Cancellation& cancellation) {
  ASSIGN_OR_RETURN(Lease lease, TakeAny(cancellation, /*is_spare=*/false));
  if (lease->has_greeted()) return lease;
  const std::optional<Answer> greeting = lease->Receive();
  if (greeting && greeting->type == Type::kReady) return lease;
  RETURN_IF_ERROR(cancellation.Check());
  ASSIGN_OR_RETURN(const std::string cause,
                   greeting ? Printable(greeting->text) : lease->CauseOfDeath());
  lease->Kill(cause);
  return absl::InternalError("scripts are refused, because no confined worker could start: " +
                             (greeting ? cause : "the script " + cause));
}

Pool::Lease Pool::LeaseOf(Workers::iterator worker, const Cancellation& user, bool is_spare) {
  worker->user = &user;
  worker->is_spare = is_spare;
  if (is_spare) ++spares_;
  worker->ticket = 0;
  if (std::exchange(watcher_dozes_, false)) wake_watcher_.notify_one();
  return {worker->process.get(), [this, worker](Process* /*process*/) { GiveBack(worker); }};
}

void Pool::GiveBack(Workers::iterator worker) {
  Process& process = *worker->process;
  const bool reusable = process.has_greeted() && process.IsQuiet();
  if (reusable) process.Send(Type::kClose, 0, "");
  Workers retired;
  const std::lock_guard lock(mutex_);
  if (std::exchange(worker->is_spare, false)) --spares_;
  // One call's garbage must not count against the next. One that is charged nothing was revoked.
  if (!reusable || worker->charged == 0 ||
      worker->charged > std::max(kWorkerBytes, limits_.script_memory / 4))
    return Retire(worker, retired);
  worker->user = nullptr;
  worker->since = absl::Now();
  workers_.splice(workers_.begin(), workers_, worker);
}

void Pool::Retire(Workers::iterator worker, Workers& retired) {
  memory_.Release(worker->charged);
  retired.splice(retired.end(), workers_, worker);
}

void Pool::RevokeSpares(size_t kept) {
  for (Worker& worker : workers_) {
    if (spares_ <= kept) return;
    if (!std::exchange(worker.is_spare, false)) continue;
    --spares_;
    worker.process->Kill("was revoked");
    memory_.Release(std::exchange(worker.charged, 0));
  }
}

void Pool::Inspect(Worker& worker, absl::Time now) {
  if (worker.charged == 0) return;
  Process& process = *worker.process;
  if (worker.user->cancelled()) return process.Kill("was cancelled");
  const uint64_t ticket = process.ticket();
  if (std::exchange(worker.ticket, ticket) != ticket || ticket == 0) worker.since = now;
  if (ticket == 0) return;
  if (now - worker.since > limits_.script_timeout) {
    return process.Kill(absl::StrCat("ran longer than --script-timeout (",
                                     absl::FormatDuration(limits_.script_timeout), ")"));
  }
  const size_t bytes = std::max(process.Memory(), kWorkerBytes);
  const bool grew = bytes > worker.charged;
  memory_.Take(bytes);
  memory_.Release(std::exchange(worker.charged, bytes));
  if (memory_.used() > memory_.limit() / 2) RevokeSpares(0);
  if (bytes > limits_.script_memory) {
    process.Kill(
        absl::StrCat("used more than --script-memory (", FormatSize(limits_.script_memory), ")"));
  } else if (grew && memory_.used() > memory_.limit()) {
    // Other calls have a part in this, so it is no fault of the record.
    process.Kill(OutOfMemory(memory_));
  }
}

void Pool::Watch() {
  // It keeps ticking this long after the last call, so that a busy server never has to wake it.
  constexpr absl::Duration kLinger = absl::Seconds(1);
  absl::Time last_busy = absl::Now();
  while (true) {
    Workers retired;
    std::unique_lock lock(mutex_);
    if (stopping_) return;
    wake_watcher_.wait_for(lock, watcher_dozes_ ? 100 * kTick : kTick);
    const absl::Time now = absl::Now();
    for (auto next = workers_.begin(); next != workers_.end();) {
      const auto worker = next++;
      if (worker->user != nullptr) {
        last_busy = now;
        Inspect(*worker, now);
      } else if (now - worker->since > kIdleTime || memory_.used() > memory_.limit() / 2) {
        Retire(worker, retired);
      } else {
        last_busy = std::max(last_busy, worker->since);
      }
    }
    watcher_dozes_ = now - last_busy > kLinger;
  }
}

absl::Status Pool::CheckSyntax(absl::string_view code) {
  if (limits_.no_scripts) return FaultAt(0, "this server runs with --no-scripts");
  if (const size_t at = code.find('\0'); at != absl::string_view::npos)
    return FaultAt(at, "the code has a NUL character");
  // A worker that is killed from outside says nothing about the code.
  absl::Status status = CheckSyntaxOnce(code);
  if (absl::IsUnavailable(status)) status = CheckSyntaxOnce(code);
  return absl::IsUnavailable(status) ? Failure(ProblemKind::kLimit, std::string(status.message()))
                                     : status;
}

absl::Status Pool::CheckSyntaxOnce(absl::string_view code) {
  const Cancellation never;
  ASSIGN_OR_RETURN(const Reservation reservation, Reserve(1, never));
  ASSIGN_OR_RETURN(const Lease worker, Take(never));
  worker->Send(Type::kCheck, 0, code);
  const std::optional<Answer> answer = worker->Receive();
  if (!answer) {
    ASSIGN_OR_RETURN(const std::string cause, worker->CauseOfDeath());
    return FaultAt(0, "while it was parsed, the script " + cause);
  }
  if (answer->type == Type::kReady) return absl::OkStatus();
  const std::pair<absl::string_view, absl::string_view> parts =
      absl::StrSplit(answer->text, absl::MaxSplits(' ', 1));
  size_t offset = 0;
  return FaultAt(
      absl::SimpleAtoi(parts.first, &offset) ? offset : 0,
      Printable(Shorten(parts.second, 300)) + "; `code` is one expression, such as `item => …`");
}

}  // namespace sluice::script
