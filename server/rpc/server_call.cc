#include "rpc/server_call.h"

#include <grpc/grpc.h>
#include <grpcpp/impl/codegen/proto_utils.h>

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/limits.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "engine/exec/last_lines.h"
#include "rpc/decompress.h"
#include "sluice/v1/problem.pb.h"

namespace sluice {
namespace {

using Serializer = grpc::SerializationTraits<google::protobuf::MessageLite>;

// How much waits in each direction, besides gRPC's own buffers.
constexpr size_t kQueueBytes = 2 * kMiB;
// What a message costs, however small it is.
constexpr size_t kMessageOverhead = 2 * kKiB;

absl::string_view ViewOf(const grpc::string_ref& text) { return {text.data(), text.size()}; }

size_t CostOf(const grpc::ByteBuffer& message) { return message.Length() + kMessageOverhead; }

bool HasRoom(const Quota& memory, size_t bytes) {
  return bytes <= kSmallHolding || memory.HasRoomForMuch(bytes);
}

grpc::Status ToGrpc(const absl::Status& status) {
  const auto code = static_cast<grpc::StatusCode>(status.code());
  const std::string message(status.message());
  if (ProblemOf(status).kind == ProblemKind::kNone) return {code, message};
  v1::RichStatus rich;
  rich.set_code(code);
  rich.set_message(message);
  rich.add_details()->PackFrom(ProblemForCaller(status));
  return {code, message, rich.SerializeAsString()};
}

}  // namespace

grpc::ByteBuffer Serialize(const google::protobuf::MessageLite& message) {
  grpc::ByteBuffer bytes;
  bool owned = false;
  Serializer::Serialize(message, &bytes, &owned);
  return bytes;
}

ServerCall::~ServerCall() { shared_.messages.memory().Release(outbox_bytes_); }

void* ServerCall::Tag(void (ServerCall::*on_event)(bool)) {
  return new Completion([self = shared_from_this(), on_event](bool ok) { (*self.*on_event)(ok); });
}

void ServerCall::Await(grpc::AsyncGenericService& service, grpc::ServerCompletionQueue& queue,
                       std::function<void()> on_start) {
  void* done = Tag(&ServerCall::OnDone);
  context_.AsyncNotifyWhenDone(done);
  service.RequestCall(&context_, &stream_, &queue, &queue,
                      new Completion([done, on_start = std::move(on_start)](bool ok) {
                        if (ok) return on_start();
                        // The server is shutting down, and gRPC never returns this tag for a call
                        // that didn't start.
                        delete static_cast<Completion*>(done);
                      }));
}

absl::string_view ServerCall::Header(const char* name) const {
  const auto found = context_.client_metadata().find(name);
  return found == context_.client_metadata().end() ? "" : ViewOf(found->second);
}

std::vector<std::pair<absl::string_view, absl::string_view>> ServerCall::Headers() const {
  std::vector<std::pair<absl::string_view, absl::string_view>> headers;
  for (const auto& [name, value] : context_.client_metadata())
    headers.emplace_back(ViewOf(name), ViewOf(value));
  return headers;
}

// Running the handler.

void ServerCall::ServeStream(WorkerPool& workers, Handler handler) {
  Serve(&workers, /*reads_ahead=*/true, std::move(handler));
}

void ServerCall::ServeInTurns(WorkerPool& workers, Handler handler) {
  Serve(&workers, /*reads_ahead=*/false, std::move(handler));
}

void ServerCall::ServeAtOnce(Handler handler) {
  Serve(nullptr, /*reads_ahead=*/false, std::move(handler));
}

void ServerCall::Serve(WorkerPool* workers, bool reads_ahead, Handler handler) {
  const std::lock_guard lock(mutex_);
  workers_ = workers;
  reads_ahead_ = reads_ahead;
  handler_ = std::move(handler);
  state_ = State::kIdle;
  StartRead();
}

void ServerCall::Wake() {
  constexpr size_t kSmallRequest = 128 * kKiB;
  std::unique_lock lock(mutex_);
  if (state_ == State::kRunning) state_ = State::kRunningWithNews;
  if (state_ != State::kIdle) return;
  state_ = State::kRunning;
  const bool is_small = !reads_ahead_ && inbox_bytes_ <= kSmallRequest;
  lock.unlock();
  ++shared_.busy;
  if (workers_ == nullptr) return RunHandler();
  if (!(is_small && shared_.poller.TryRun([this] { RunHandler(); }))) QueueHandler();
}

void ServerCall::QueueHandler() {
  workers_->Run([self = shared_from_this()] { self->RunHandler(); });
}

void ServerCall::RunHandler() {
  do {
    std::optional<Ending> ending = handler_(*this);
    if (ending) {
      handler_ = nullptr;
      --shared_.busy;
      return Finish(*std::move(ending));
    }
    const std::lock_guard lock(mutex_);
    if (std::exchange(state_, State::kRunning) == State::kRunning) {
      state_ = State::kIdle;
      --shared_.busy;
      shared_.messages.memory().Release(std::exchange(parsed_bytes_, 0));
      ChargeWindow(0);
      return;
    }
  } while (workers_ == nullptr || !WorkerPool::ShouldYield());
  QueueHandler();
}

// Reading.

bool ServerCall::HasMemoryToSpare() {
  const Quota& memory = shared_.messages.memory();
  return memory.used() < memory.limit() / 2;
}

void ServerCall::StartRead() {
  if (is_reading_ || input_ended_ || inbox_bytes_ >= kQueueBytes) return;
  is_reading_ = true;
  stream_.Read(&incoming_, Tag(&ServerCall::OnRead));
}

void ServerCall::ChargeWindow(size_t bytes) {
  bytes = std::min(bytes, shared_.messages.window());
  shared_.messages.TakeBuffered(bytes);
  shared_.messages.ReleaseBuffered(std::exchange(window_bytes_, bytes));
}

void ServerCall::OnRead(bool ok) {
  {
    const std::lock_guard lock(mutex_);
    is_reading_ = false;
    // A read also fails when the call is cancelled, or a message is too large. gRPC has then ended
    // the call already, so nothing that takes this for the end of the input can reach the caller.
    input_ended_ = input_ended_ || !ok;
    if (!input_ended_ && !HasRoom(shared_.messages.memory(), incoming_.Length()))
      input_ended_ = is_refused_ = true;
    if (input_ended_) {
      incoming_.Clear();
    } else {
      const size_t cost = CostOf(incoming_);
      shared_.messages.TakeBuffered(cost);
      inbox_bytes_ += cost;
      inbox_.emplace_back().Swap(&incoming_);
      // The more a caller has sent without a pause, the more it may have waiting in gRPC.
      if (reads_ahead_) ChargeWindow(window_bytes_ + cost);
      if (reads_ahead_ && HasMemoryToSpare()) StartRead();
    }
  }
  Wake();
}

bool ServerCall::CanRead() {
  const std::lock_guard lock(mutex_);
  if (!inbox_.empty() || input_ended_ || !broken_.ok()) return true;
  StartRead();
  return false;
}

absl::StatusOr<bool> ServerCall::Read(google::protobuf::MessageLite& message,
                                      const Extractor& extract) {
  Quota& memory = shared_.messages.memory();
  grpc::ByteBuffer bytes;
  {
    const std::lock_guard lock(mutex_);
    memory.Release(std::exchange(parsed_bytes_, 0));
    RETURN_IF_ERROR(broken_);
    if (inbox_.empty() && is_refused_) return OutOfMemory(memory);
    if (inbox_.empty()) return false;
    bytes.Swap(&inbox_.front());
    inbox_.pop_front();
    inbox_bytes_ -= CostOf(bytes);
    if (reads_ahead_ && HasMemoryToSpare()) StartRead();
  }
  const absl::Cleanup release = [&, cost = CostOf(bytes)] {
    bytes.Clear();
    shared_.messages.ReleaseBuffered(cost);
    shared_.messages.MakeRoom(parsed_bytes_);
  };
  Budget budget(memory, 0);
  Charge unpacked(budget);
  RETURN_IF_ERROR(Decompress(bytes, [&](size_t so_far) {
    if (so_far > shared_.limits.MaxMessage())
      return TooLarge("the unpacked message", shared_.limits);
    unpacked.Set(so_far);
    return budget.Check();
  }));
  const auto invalid = [&] {
    return Failure(
        ProblemKind::kInput,
        absl::StrCat(
            "a message is not a valid ", message.GetTypeName(),
            "; it may have a string that is not UTF-8, or values that nest more than 30 levels"));
  };
  const size_t size = bytes.Length();
  if (extract && !extract(bytes, shared_.messages.Hold(size))) return invalid();
  // The rest becomes a tree of small objects.
  constexpr size_t kTreeFactor = 16;
  const size_t tree = bytes.Length() < 64 * kKiB ? 0 : kTreeFactor * bytes.Length();
  if (!HasRoom(memory, tree)) return OutOfMemory(memory);
  memory.Take(parsed_bytes_ = size + tree);
  shared_.messages.MakeRoom(tree);
  if (Serializer::Deserialize(&bytes, &message).ok()) return true;
  return invalid();
}

void ServerCall::ReleaseInput() {
  input_ended_ = true;
  inbox_.clear();
  shared_.messages.ReleaseBuffered(std::exchange(inbox_bytes_, 0));
  shared_.messages.memory().Release(std::exchange(parsed_bytes_, 0));
  ChargeWindow(0);
}

// Writing.

bool ServerCall::HasRoomToWrite() {
  if (!broken_.ok() || outbox_.empty() || (outbox_bytes_ < kQueueBytes && HasMemoryToSpare())) {
    stalled_since_.reset();
    return true;
  }
  if (!stalled_since_) stalled_since_ = absl::Now();
  return false;
}

bool ServerCall::CanWrite() {
  const std::lock_guard lock(mutex_);
  return HasRoomToWrite();
}

absl::Status ServerCall::Write(const grpc::ByteBuffer& message) {
  std::unique_lock lock(mutex_);
  if (workers_ != nullptr && !HasRoomToWrite()) {
    const WorkerPool::Blocking blocking;
    written_.wait(lock, [this] { return HasRoomToWrite(); });
  }
  RETURN_IF_ERROR(broken_);
  Enqueue(message);
  SendNext();
  return absl::OkStatus();
}

void ServerCall::Enqueue(const grpc::ByteBuffer& message) {
  shared_.messages.memory().Take(CostOf(message));
  outbox_bytes_ += CostOf(message);
  outbox_.push_back(message);
}

void ServerCall::Finish(Ending ending) {
  const std::lock_guard lock(mutex_);
  state_ = State::kHalted;
  ReleaseInput();
  if (ending.last) Enqueue(*ending.last);
  ending_ = std::move(ending);
  stalled_since_ = absl::Now();
  SendNext();
}

void ServerCall::SendNext() {
  if (is_writing_) return;
  if (!broken_.ok() || has_sent_status_) {
    if (!ending_) return;
    stalled_since_.reset();
    NotifyClosing();
    if (observer_.on_closed) {
      const bool caller_has_status = has_sent_status_ && (broken_.ok() || !ending_->status.ok());
      std::exchange(observer_.on_closed, nullptr)(caller_has_status ? ending_->status : broken_);
    }
    return;
  }
  if (outbox_.empty() && !ending_) return;
  is_writing_ = true;
  if (!ending_ || outbox_.size() > (ending_->last ? 1 : 0))
    return stream_.Write(outbox_.front(), Tag(&ServerCall::OnWritten));
  NotifyClosing();
  has_sent_status_ = true;
  if (ending_->last) {
    stream_.WriteAndFinish(outbox_.front(), {}, ToGrpc(ending_->status),
                           Tag(&ServerCall::OnWritten));
  } else {
    stream_.Finish(ToGrpc(ending_->status), Tag(&ServerCall::OnWritten));
  }
}

void ServerCall::OnWritten(bool ok) {
  std::unique_lock lock(mutex_);
  is_writing_ = false;
  if (!outbox_.empty()) {
    shared_.messages.memory().Release(CostOf(outbox_.front()));
    outbox_bytes_ -= CostOf(outbox_.front());
    outbox_.pop_front();
  }
  const bool is_awaited = stalled_since_.has_value();
  if (is_awaited) stalled_since_ = absl::Now();
  if (!ok) Break(Gone());
  SendNext();
  lock.unlock();
  written_.notify_one();
  if (is_awaited || !ok) Wake();
}

// Ending early.

absl::Status ServerCall::broken() {
  const std::lock_guard lock(mutex_);
  return broken_;
}

void ServerCall::Break(absl::Status why) {
  broken_.Update(std::move(why));
  cancellation_.Cancel();
  NotifyClosing();
  written_.notify_one();
}

void ServerCall::NotifyClosing() {
  if (observer_.on_closing) std::exchange(observer_.on_closing, nullptr)();
}

void ServerCall::CheckStall() {
  const std::lock_guard lock(mutex_);
  if (!broken_.ok() || !stalled_since_ ||
      absl::Now() - *stalled_since_ < shared_.limits.stall_timeout)
    return;
  Break(Failure(ProblemKind::kLimit,
                absl::StrCat("the caller took no batch of results for --stall-timeout (",
                             absl::FormatDuration(shared_.limits.stall_timeout), ")")));
  // A status that is sent in the usual way would wait behind the write that is stuck.
  grpc_call_cancel_with_status(context_.c_call(), GRPC_STATUS_RESOURCE_EXHAUSTED,
                               std::string(broken_.message()).c_str(), nullptr);
}

absl::Status ServerCall::Gone() const {
  return context_.deadline() <= std::chrono::system_clock::now()
             ? absl::DeadlineExceededError("the call's deadline passed")
             : absl::CancelledError("the call was cancelled");
}

void ServerCall::OnDone(bool /*ok*/) {
  if (!context_.IsCancelled()) return;
  {
    const std::lock_guard lock(mutex_);
    Break(Gone());
  }
  Wake();
}

}  // namespace sluice
