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
#include "expr/fault.h"

namespace sluice::script {
namespace {

constexpr std::chrono::milliseconds kTick(10);
constexpr absl::Duration kIdleTime = absl::Seconds(30);
// What a worker is charged at least.
constexpr size_t kWorkerBytes = 12 * kMiB;

}  // namespace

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
    freed_.wait_for(lock, 5 * kTick);
  }
  reserved_ += workers;
  return Reservation(this, [workers](Pool* pool) {
    const std::lock_guard release_lock(pool->mutex_);
    pool->reserved_ -= workers;
    pool->freed_.notify_all();
  });
}

absl::StatusOr<Pool::Lease> Pool::Take(const Cancellation& cancellation) {
  Workers retired;
  std::unique_lock lock(mutex_);
  for (auto next = workers_.begin(); next != workers_.end();) {
    const auto worker = next++;
    if (worker->user != nullptr) continue;
    if (worker->process->IsQuiet()) return LeaseOf(worker, cancellation);
    Retire(worker, retired);
  }
  ASSIGN_OR_RETURN(std::unique_ptr<Process> process, Process::Spawn(limits_));
  if (!memory_.TryTake(kWorkerBytes)) return OutOfMemory(memory_);
  workers_.push_front({.process = std::move(process), .charged = kWorkerBytes});
  if (!watcher_.joinable()) watcher_ = std::thread([this] { Watch(); });
  Lease lease = LeaseOf(workers_.begin(), cancellation);
  lock.unlock();

  const std::optional<Answer> greeting = lease->Receive();
  if (greeting && greeting->type == Type::kReady) return lease;
  RETURN_IF_ERROR(cancellation.Check());
  ASSIGN_OR_RETURN(const std::string cause,
                   greeting ? Printable(greeting->text) : lease->CauseOfDeath());
  lease->Kill(cause);
  return absl::InternalError("scripts are refused, because no confined worker could start: " +
                             (greeting ? cause : "the script " + cause));
}

Pool::Lease Pool::LeaseOf(Workers::iterator worker, const Cancellation& user) {
  worker->user = &user;
  worker->ticket = 0;
  if (std::exchange(watcher_dozes_, false)) wake_watcher_.notify_one();
  return {worker->process.get(), [this, worker](Process* /*process*/) { GiveBack(worker); }};
}

void Pool::GiveBack(Workers::iterator worker) {
  Process& process = *worker->process;
  const bool reusable = process.IsQuiet();
  if (reusable) process.Send(Type::kClose, 0, "");
  Workers retired;
  const std::lock_guard lock(mutex_);
  // One call's garbage must not count against the next.
  if (!reusable || worker->charged > std::max(kWorkerBytes, limits_.script_memory / 4))
    return Retire(worker, retired);
  worker->user = nullptr;
  worker->since = absl::Now();
  workers_.splice(workers_.begin(), workers_, worker);
}

void Pool::Retire(Workers::iterator worker, Workers& retired) {
  memory_.Release(worker->charged);
  retired.splice(retired.end(), workers_, worker);
}

void Pool::Inspect(Worker& worker, absl::Time now) {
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
