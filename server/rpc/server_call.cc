#include "rpc/server_call.h"

#include <grpc/grpc.h>

#include <utility>

#include "absl/strings/str_cat.h"
#include "base/limits.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "sluice/v1/problem.pb.h"

namespace sluice {
namespace {

// How much waits in each direction, besides gRPC's own buffers.
constexpr size_t kQueueBytes = 512 * kKiB;
// What a message costs, however small it is.
constexpr size_t kMessageOverhead = 2 * kKiB;

size_t CostOf(const grpc::ByteBuffer& message) { return message.Length() + kMessageOverhead; }

grpc::Status ToGrpc(const absl::Status& status) {
  const auto code = static_cast<grpc::StatusCode>(status.code());
  const std::string message(status.message());
  const Problem problem = ProblemOf(status);
  if (problem.kind == ProblemKind::kNone) return {code, message};
  v1::RichStatus rich;
  rich.set_code(code);
  rich.set_message(message);
  rich.add_details()->PackFrom(ToProto(problem));
  return {code, message, rich.SerializeAsString()};
}

}  // namespace

ServerCall::~ServerCall() { memory_.Release(inbox_bytes_ + current_bytes_ + outbox_bytes_); }

void* ServerCall::Tag(void (ServerCall::*handler)(bool)) {
  return new Completion([self = shared_from_this(), handler](bool ok) { (*self.*handler)(ok); });
}

void ServerCall::Await(const std::function<void(grpc::ServerContext&, Stream&, void* tag)>& request,
                       std::function<void()> on_start) {
  void* done = Tag(&ServerCall::OnDone);
  context_.AsyncNotifyWhenDone(done);
  request(context_, stream_, new Completion([done, on_start = std::move(on_start)](bool ok) {
            if (ok) return on_start();
            // The server is shutting down, and gRPC never returns this tag for a call that didn't
            // start.
            delete static_cast<Completion*>(done);
          }));
}

void ServerCall::ReadFirst(std::function<void()> on_ready) {
  const std::lock_guard lock(mutex_);
  on_first_ = std::move(on_ready);
  ReadAhead();
}

void ServerCall::ReadAhead() {
  if (reading_ || input_ended_ || inbox_bytes_ >= kQueueBytes) return;
  reading_ = true;
  stream_.Read(&incoming_, Tag(&ServerCall::OnRead));
}

void ServerCall::OnRead(bool ok) {
  std::unique_lock lock(mutex_);
  reading_ = false;
  // A read also fails when the call is cancelled, or a message is too large. gRPC has then ended
  // the call already, so nothing that takes this for the end of the input can reach the caller.
  input_ended_ = input_ended_ || !ok;
  if (ok && incoming_.Length() > kSmallHolding && !memory_.HasRoomForMuch(incoming_.Length())) {
    incoming_.Clear();
    input_ended_ = refused_ = true;
  } else if (ok) {
    memory_.Take(CostOf(incoming_));
    inbox_bytes_ += CostOf(incoming_);
    inbox_.emplace_back().Swap(&incoming_);
    if (reads_ahead_ && memory_.used() < memory_.limit() / 2) ReadAhead();
  }
  const std::function<void()> on_first = std::exchange(on_first_, nullptr);
  lock.unlock();
  changed_.notify_one();
  if (on_first) on_first();
}

bool ServerCall::CanRead() {
  const std::lock_guard lock(mutex_);
  reads_ahead_ = true;
  if (inbox_.empty()) ReadAhead();
  return !inbox_.empty() || input_ended_;
}

absl::StatusOr<std::optional<grpc::ByteBuffer>> ServerCall::Read(bool may_end) {
  std::unique_lock lock(mutex_);
  memory_.Release(std::exchange(current_bytes_, 0));
  if (inbox_.empty()) ReadAhead();
  changed_.wait(lock, [&] {
    return !inbox_.empty() || input_ended_ || !broken_.ok() || (may_end && draining_);
  });
  RETURN_IF_ERROR(broken_);
  // A caller that has just had its report may be about to half-close, or still be reading.
  if (may_end && draining_)
    changed_.wait_for(lock, std::chrono::seconds(1),
                      [this] { return !inbox_.empty() || input_ended_; });
  if (inbox_.empty() && refused_) return OutOfMemory(memory_);
  if (inbox_.empty() && input_ended_) return std::nullopt;
  if (may_end && draining_) return ShuttingDown();
  std::optional<grpc::ByteBuffer> message(std::in_place);
  message->Swap(&inbox_.front());
  inbox_.pop_front();
  current_bytes_ = CostOf(*message);
  inbox_bytes_ -= current_bytes_;
  if (reads_ahead_ && memory_.used() < memory_.limit() / 2) ReadAhead();
  return message;
}

template <typename Condition>
absl::Status ServerCall::AwaitReader(std::unique_lock<std::mutex>& lock, Condition condition) {
  const auto patience = absl::ToChronoMilliseconds(std::min(stall_timeout_, absl::Hours(24 * 365)));
  while (broken_.ok() && !condition()) {
    const uint64_t before = written_;
    if (changed_.wait_for(lock, patience, [&] { return written_ != before || !broken_.ok(); }))
      continue;
    broken_ = Failure(ProblemKind::kLimit,
                      absl::StrCat("the caller took no batch of results for --stall-timeout (",
                                   absl::FormatDuration(stall_timeout_), ")"));
    // Finish() would wait behind the write that is stuck.
    grpc_call_cancel_with_status(context_.c_call(), GRPC_STATUS_RESOURCE_EXHAUSTED,
                                 std::string(broken_.message()).c_str(), nullptr);
  }
  return broken_;
}

absl::Status ServerCall::Write(const grpc::ByteBuffer& message) {
  std::unique_lock lock(mutex_);
  RETURN_IF_ERROR(AwaitReader(lock, [this] {
    return outbox_.empty() || (outbox_bytes_ < kQueueBytes && memory_.used() < memory_.limit() / 2);
  }));
  memory_.Take(CostOf(message));
  outbox_bytes_ += CostOf(message);
  outbox_.push_back(message);
  if (outbox_.size() == 1) WriteNext();
  return absl::OkStatus();
}

absl::Status ServerCall::Reserve(size_t bytes) {
  if (bytes > kSmallHolding && !memory_.HasRoomForMuch(bytes)) return OutOfMemory(memory_);
  memory_.Take(bytes);
  const std::lock_guard lock(mutex_);
  current_bytes_ += bytes;
  return absl::OkStatus();
}

void ServerCall::WriteNext() { stream_.Write(outbox_.front(), Tag(&ServerCall::OnWritten)); }

void ServerCall::OnWritten(bool ok) {
  {
    const std::lock_guard lock(mutex_);
    ++written_;
    memory_.Release(CostOf(outbox_.front()));
    outbox_bytes_ -= CostOf(outbox_.front());
    outbox_.pop_front();
    if (!ok) broken_.Update(Gone());
    if (broken_.ok() && !outbox_.empty()) WriteNext();
  }
  changed_.notify_one();
}

absl::Status ServerCall::Finish(const absl::Status& status, const grpc::ByteBuffer* last) {
  std::unique_lock lock(mutex_);
  input_ended_ = true;
  const auto all_sent = [this] { return outbox_.empty(); };
  RETURN_IF_ERROR(AwaitReader(lock, all_sent));
  outbox_.push_back(last == nullptr ? grpc::ByteBuffer() : *last);
  memory_.Take(CostOf(outbox_.front()));
  outbox_bytes_ += CostOf(outbox_.front());
  if (last == nullptr) {
    stream_.Finish(ToGrpc(status), Tag(&ServerCall::OnWritten));
  } else {
    stream_.WriteAndFinish(*last, {}, ToGrpc(status), Tag(&ServerCall::OnWritten));
  }
  const absl::Status sent = AwaitReader(lock, all_sent);
  return status.ok() && !outbox_.empty() ? sent : status;
}

void ServerCall::Refuse(const absl::Status& status) {
  stream_.Finish(ToGrpc(status), new Completion([self = shared_from_this()](bool /*ok*/) {}));
}

void ServerCall::Drain() {
  const std::lock_guard lock(mutex_);
  draining_ = true;
  changed_.notify_one();
}

absl::string_view ServerCall::Header(const char* name) const {
  const auto found = context_.client_metadata().find(name);
  return found == context_.client_metadata().end()
             ? ""
             : absl::string_view(found->second.data(), found->second.size());
}

absl::Status ShuttingDown() { return absl::UnavailableError("the server is shutting down"); }

absl::Status ServerCall::Gone() const {
  return context_.deadline() <= std::chrono::system_clock::now()
             ? absl::DeadlineExceededError("the call's deadline passed")
             : absl::CancelledError("the call was cancelled");
}

void ServerCall::OnDone(bool /*ok*/) {
  if (!context_.IsCancelled()) return;
  cancellation_.Cancel();
  {
    const std::lock_guard lock(mutex_);
    broken_.Update(Gone());
  }
  changed_.notify_one();
}

}  // namespace sluice
