#pragma once

#include <grpcpp/server_context.h>
#include <grpcpp/support/async_stream.h>
#include <grpcpp/support/byte_buffer.h>

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "base/budget.h"
#include "base/cancellation.h"

namespace sluice {

// How much a caller may send on one stream before the server has read it.
inline constexpr size_t kWindowBytes = size_t{512} * 1024;

// What a completion queue's tags point to. Whoever polls the queue runs it and deletes it.
using Completion = std::function<void(bool ok)>;

// One call as raw messages, with blocking methods for the one thread that serves it. The queue's
// threads read a little ahead and write behind.
//
// gRPC's synchronous API can't tell whether a read would block, and its typed reads make a message
// that can't be parsed look like the end of the input.
class ServerCall : public std::enable_shared_from_this<ServerCall> {
 public:
  using Stream = grpc::ServerAsyncReaderWriter<grpc::ByteBuffer, grpc::ByteBuffer>;

  ServerCall(Quota& memory, absl::Duration stall_timeout)
      : memory_(memory), stall_timeout_(stall_timeout), stream_(&context_) {}
  ~ServerCall();

  // Has `request` ask gRPC for the next call, with the tag that it is given. `on_start` runs on a
  // queue's thread when one comes.
  void Await(const std::function<void(grpc::ServerContext&, Stream&, void* tag)>& request,
             std::function<void()> on_start);

  // Empty if the caller sent none.
  absl::string_view Header(const char* name) const;
  Cancellation& cancellation() { return cancellation_; }

  // Reads the first message ahead. `on_ready` runs on a queue's thread once Read() won't block.
  void ReadFirst(std::function<void()> on_ready);
  bool CanRead();
  // As in Conversation.
  absl::StatusOr<std::optional<grpc::ByteBuffer>> Read(bool may_end);
  // Adds to what the message that was read last is charged.
  absl::Status Reserve(size_t bytes);
  absl::Status Write(const grpc::ByteBuffer& message);
  // Sends what is left, then `last` if there is one, then the status. Waits until that is done.
  // Returns the status that the call ended with, which is another if the caller left or stalled.
  absl::Status Finish(const absl::Status& status, const grpc::ByteBuffer* last = nullptr);
  // Ends a call that has sent nothing, without waiting.
  void Refuse(const absl::Status& status);

  // Says that the server is shutting down. Any thread may call it.
  void Drain();

 private:
  void* Tag(void (ServerCall::*handler)(bool));
  // These need the lock.
  void ReadAhead();
  void WriteNext();
  // Waits while the caller keeps reading.
  template <typename Condition>
  absl::Status AwaitReader(std::unique_lock<std::mutex>& lock, Condition condition);
  absl::Status Gone() const;

  void OnRead(bool ok);
  void OnWritten(bool ok);
  void OnDone(bool ok);

  Quota& memory_;
  const absl::Duration stall_timeout_;
  grpc::ServerContext context_;
  Stream stream_;
  Cancellation cancellation_;

  std::mutex mutex_;
  std::condition_variable changed_;
  grpc::ByteBuffer incoming_;
  std::deque<grpc::ByteBuffer> inbox_;
  size_t inbox_bytes_ = 0;
  // The message that Read() returned last stays on the account while it is worked on.
  size_t current_bytes_ = 0;
  std::function<void()> on_first_;
  bool reading_ = false;
  bool input_ended_ = false;
  // There was no room for the message after those in the inbox.
  bool refused_ = false;
  bool reads_ahead_ = false;
  bool draining_ = false;
  std::deque<grpc::ByteBuffer> outbox_;  // The first is being written.
  size_t outbox_bytes_ = 0;
  uint64_t written_ = 0;
  // Why nothing more can be sent.
  absl::Status broken_;
};

absl::Status ShuttingDown();

}  // namespace sluice
