#pragma once

#include <google/protobuf/message_lite.h>
#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/support/byte_buffer.h>

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/cancellation.h"
#include "base/limits.h"
#include "base/worker_pool.h"
#include "rpc/message_memory.h"
#include "rpc/poller.h"

namespace sluice {

// What a completion queue's tags point to. Whoever polls the queue runs it and deletes it.
using Completion = std::function<void(bool ok)>;

// One call as raw messages, since gRPC's typed reads make a message that can't be parsed look like
// the end of the input. It has no thread: its handler is run whenever there is news, and returns
// when it would have to wait for the caller. Meanwhile gRPC reads a little ahead and writes behind.
class ServerCall : public std::enable_shared_from_this<ServerCall> {
 public:
  // What all the calls of a server share.
  struct Shared {
    MessageMemory& messages;
    Poller& poller;
    const Limits& limits;
    std::atomic<bool> is_draining = false;
    // Calls whose handlers are running or waiting for a worker.
    std::atomic<size_t> busy = 0;
  };

  struct Ending {
    absl::Status status;
    // A message to send with it.
    std::optional<grpc::ByteBuffer> last;
  };

  // Does what can be done now, and returns nothing unless the call is over. It is never run twice
  // at once, and is destroyed before the caller can see the status.
  using Handler = std::function<std::optional<Ending>(ServerCall&)>;

  // Takes the bulk out of a message before it is parsed, as in batch_wire.h.
  using Extractor = std::function<bool(grpc::ByteBuffer& message, std::shared_ptr<void> hold)>;

  // Each is run once, in this order, and must not wait or call anything but Header().
  struct Observer {
    // The caller has left, or is about to get the status. Either way it may start another call.
    std::function<void()> on_closing;
    // With the status that the call ended with, which is another if the caller left or stalled.
    std::function<void(const absl::Status&)> on_closed;
  };

  explicit ServerCall(Shared& shared) : shared_(shared), stream_(&context_) {}
  ~ServerCall();

  // Becomes the next call that comes. `on_start` then runs on the queue's thread, and must serve
  // or refuse it.
  void Await(grpc::AsyncGenericService& service, grpc::ServerCompletionQueue& queue,
             std::function<void()> on_start);
  void Observe(Observer observer) { observer_ = std::move(observer); }
  // For a handler that takes many messages. Later ones are received while it works.
  void ServeStream(WorkerPool& workers, Handler handler);
  // For one whose caller, as a rule, waits for the answer to each message. If that is small, the
  // poller may run it in place of a worker.
  void ServeInTurns(WorkerPool& workers, Handler handler);
  // For one that is quick and never waits. It runs on whichever thread has the news.
  void ServeAtOnce(Handler handler);
  void Refuse(absl::Status status) { Finish({std::move(status)}); }

  // Any thread may use these.

  const std::string& method() const { return context_.method(); }
  // Empty if the caller sent none.
  absl::string_view Header(const char* name) const;
  std::vector<std::pair<absl::string_view, absl::string_view>> Headers() const;
  // Has the handler run once more.
  void Wake();
  // Fails the call if its caller has kept it waiting for --stall-timeout.
  void CheckStall();

  // The rest is for the handler.

  Cancellation& cancellation() { return cancellation_; }
  bool is_draining() const { return shared_.is_draining; }

  // Whether Read() has a message, the end of the input or a failure. If not, the handler is run
  // again once it has.
  bool CanRead();
  // Follows CanRead(). Returns false at the end of the input. The message's memory stays charged
  // until the next read, or until the call is idle.
  absl::StatusOr<bool> Read(google::protobuf::MessageLite& message,
                            const Extractor& extract = nullptr);

  // Whether Write() wouldn't wait. If it would, the handler is run again once it wouldn't.
  bool CanWrite();
  // Waits, as a Blocking task, while the caller isn't reading.
  absl::Status Write(const grpc::ByteBuffer& message);

  // Why nothing more can be sent, if so.
  absl::Status broken();

 private:
  void* Tag(void (ServerCall::*on_event)(bool));
  void OnRead(bool ok);
  void OnWritten(bool ok);
  void OnDone(bool ok);

  void Serve(WorkerPool* workers, bool reads_ahead, Handler handler);
  void QueueHandler();
  void RunHandler();
  void Finish(Ending ending);

  // These need the lock.
  bool HasMemoryToSpare();
  void StartRead();
  void ChargeWindow(size_t bytes);
  void ReleaseInput();
  bool HasRoomToWrite();
  void Enqueue(const grpc::ByteBuffer& message);
  void SendNext();
  void Break(absl::Status why);
  void NotifyClosing();
  absl::Status Gone() const;

  Shared& shared_;
  grpc::GenericServerContext context_;
  grpc::GenericServerAsyncReaderWriter stream_;
  Cancellation cancellation_;
  Observer observer_;
  WorkerPool* workers_ = nullptr;
  Handler handler_;

  std::mutex mutex_;
  // kHalted holds before it is served, and after the handler's end.
  enum class State : uint8_t { kHalted, kIdle, kRunning, kRunningWithNews };
  State state_ = State::kHalted;

  grpc::ByteBuffer incoming_;
  std::deque<grpc::ByteBuffer> inbox_;
  size_t inbox_bytes_ = 0;
  // The charges for the message that was read last, and for those that may be waiting in gRPC.
  size_t parsed_bytes_ = 0;
  size_t window_bytes_ = 0;
  bool is_reading_ = false;
  bool reads_ahead_ = false;
  bool input_ended_ = false;
  // There was no room for the message after those in the inbox.
  bool is_refused_ = false;

  std::deque<grpc::ByteBuffer> outbox_;  // The first is being written.
  size_t outbox_bytes_ = 0;
  bool is_writing_ = false;
  std::condition_variable written_;
  // Since when the call has had nothing to do but wait for its caller to read.
  std::optional<absl::Time> stalled_since_;
  std::optional<Ending> ending_;
  bool has_sent_status_ = false;
  absl::Status broken_;
};

grpc::ByteBuffer Serialize(const google::protobuf::MessageLite& message);

}  // namespace sluice
