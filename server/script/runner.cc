#include "script/runner.h"

#include <algorithm>
#include <iterator>
#include <optional>
#include <span>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "script/exactness.h"

namespace sluice::script {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kBatchBytes = 48 * kKiB;
// About what it takes to start a worker, and to compile the script there.
constexpr std::chrono::milliseconds kWaitWorthAWorker(30);

// The next answer that is no log line, after those.
std::optional<Answer> NextAnswer(Process& process, std::vector<std::string>& logs) {
  while (true) {
    const std::optional<Answer> answer = process.Receive();
    if (!answer || answer->type != Type::kLog) return answer;
    // A worker that keeps to the protocol sends no more.
    if (logs.size() < kMaxLogs) logs.emplace_back(answer->text);
  }
}

}  // namespace

std::string Quoted(absl::string_view text) { return Printable(Shorten(text, 500)); }

// A worker that is still busy is of no use to the next call.
Runner::~Runner() {
  for (const Worker& worker : workers_) {
    if (worker.process != nullptr && (worker.batches > 0 || (worker.has_code && !worker.is_ready)))
      worker.process->Kill("was abandoned");
  }
}

absl::Status Runner::Start(const Entry& params, Receiver receive) {
  BatchText text;
  text.Add(params.json, params.long_integers);
  params_ = std::move(text).Finish();
  return StartReserved(receive);
}

absl::Status Runner::StartReserved(Receiver receive) {
  Worker& worker = reserved();
  worker = {};
  ASSIGN_OR_RETURN(worker.process, pool_.Take(cancellation_));
  SendCode(worker);
  std::vector<std::string> logs;
  const std::optional<Answer> answer = NextAnswer(*worker.process, logs);
  worker.is_ready = true;
  for (const std::string& line : logs) RETURN_IF_ERROR(receive({}, {Type::kLog, line}));
  if (answer && answer->type == Type::kReady) return absl::OkStatus();
  ASSIGN_OR_RETURN(const std::string cause, answer ? Quoted(answer->text) : CauseOfDeath());
  return Failure(
      ProblemKind::kPipeline,
      absl::StrCat("`code` must be a function, such as `item => item.total > 100`, but ", cause));
}

absl::Status Runner::Restart(Receiver receive) {
  // A worker answers in the order in which it was asked, so none can take an earlier batch.
  for (const Worker& worker : workers_) worker.process->Kill("was abandoned");
  may_take_spares_ = may_take_spares_ && workers_.size() == 1;
  workers_.resize(1);
  RETURN_IF_ERROR(StartReserved(receive));
  for (const auto& batch : sent_) Send(*batch, reserved());
  return absl::OkStatus();
}

void Runner::SendCode(Worker& worker) {
  worker.has_code = true;
  worker.process->Send(Type::kOpen, settings_.max_depth, settings_.code);
  worker.process->Send(Type::kParams, 0, params_);
}

absl::StatusOr<std::string> Runner::CauseOfDeath() {
  RETURN_IF_ERROR(cancellation_.Check());
  ASSIGN_OR_RETURN(const std::string cause, reserved().process->CauseOfDeath());
  return "the script " + cause;
}

void Runner::Add(const Entry& entry) {
  // A large record goes alone, so that the cost of reading it falls on no other.
  if (open_ != nullptr && open_->bytes + entry.json.size() > kBatchBytes) {
    TendSpares();
    SendOpenBatch();
  }
  if (open_ == nullptr) {
    open_ = std::make_unique<Batch>();
    open_->first_idx = idx_;
  }
  ++idx_;
  open_->bytes += entry.json.size();
  open_->entries.push_back(
      {open_->arena.Copy(entry.json), open_->arena.Copy(entry.long_integers), entry.position});
}

void Runner::SendOpenBatch() {
  if (open_ == nullptr) return;
  const auto load = [](const Worker& worker) {
    return worker.is_ready ? worker.batches : SIZE_MAX;
  };
  Send(*sent_.emplace_back(std::move(open_)), *std::ranges::min_element(workers_, {}, load));
}

void Runner::Send(Batch& batch, Worker& worker) const {
  batch.worker = &worker;
  ++worker.batches;
  BatchText text;
  for (const Entry& entry : std::span(batch.entries).subspan(batch.answered))
    text.Add(entry.json, entry.long_integers);
  worker.process->Send(settings_.request, batch.first_idx + batch.answered,
                       std::move(text).Finish());
}

void Runner::TendSpares() {
  Worker& newest = workers_.back();
  if (!newest.is_ready) {
    // Its greeting and its answer to the code each come whole.
    if (!newest.process->HasNews()) return;
    const std::optional<Answer> answer = newest.process->Receive();
    if (!answer || answer->type != Type::kReady) {
      newest.process->Kill("could not start");
      workers_.pop_back();
      may_take_spares_ = false;
    } else if (newest.has_code) {
      newest.is_ready = true;
    } else {
      SendCode(newest);
    }
    waited_ = {};
    return;
  }
  if (!may_take_spares_ || workers_.size() >= settings_.most_workers || waited_ < kWaitWorthAWorker)
    return;
  waited_ = {};
  Pool::Lease process = pool_.TakeSpare(cancellation_);
  if (process == nullptr) return;
  Worker& spare = workers_.emplace_back(Worker{std::move(process)});
  if (spare.process->has_greeted()) SendCode(spare);
}

absl::Status Runner::AnswerFirstBatch(Receiver receive) {
  Batch& batch = *sent_.front();
  std::vector<std::string> logs;
  for (bool is_first = true; batch.answered < batch.entries.size(); logs.clear()) {
    // A worker sends a batch's answers together, so the wait is for the first.
    const Clock::time_point start = is_first ? Clock::now() : Clock::time_point();
    const std::optional<Answer> answer = NextAnswer(*batch.worker->process, logs);
    if (std::exchange(is_first, false)) waited_ += Clock::now() - start;
    if (!answer && batch.worker != &reserved()) {
      RETURN_IF_ERROR(cancellation_.Check());
      RETURN_IF_ERROR(Restart(receive));
      continue;
    }
    const Entry& entry = batch.entries[batch.answered++];
    for (const std::string& line : logs) RETURN_IF_ERROR(receive(entry, {Type::kLog, line}));
    if (answer) {
      RETURN_IF_ERROR(receive(entry, *answer));
      continue;
    }
    ASSIGN_OR_RETURN(const std::string cause, CauseOfDeath());
    RETURN_IF_ERROR(receive(entry, {Type::kWrong, cause}));
    RETURN_IF_ERROR(Restart(receive));
  }
  --batch.worker->batches;
  sent_.pop_front();
  return absl::OkStatus();
}

}  // namespace sluice::script
