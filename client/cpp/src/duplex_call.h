#pragma once

#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>

#include <condition_variable>
#include <memory>
#include <mutex>
#include <string>
#include <thread>

namespace sluice::client {

// A call with messages as bytes, for one thread that writes and one that reads. A third does the
// polling. With gRPC's blocking calls those two would hand that back and forth at every event, and
// the writer couldn't prepare a message while the last is on its way.
class DuplexCall {
 public:
  // `context` must outlive it.
  DuplexCall(std::shared_ptr<grpc::Channel> channel, const std::string& method,
             grpc::ClientContext& context);
  // Finish() must come first.
  ~DuplexCall();

  // Waits for the message before. False if the call has ended.
  bool Write(const grpc::ByteBuffer& message);
  void WritesDone();
  // False at the end.
  bool Read(grpc::ByteBuffer& message);
  // After that.
  grpc::Status Finish();

 private:
  // The tag of one operation at a time.
  class Operation {
   public:
    void* Begin();
    void End(bool is_ok);
    // Whether the last one went well.
    bool Await();

   private:
    std::mutex mutex_;
    std::condition_variable ended_;
    bool is_running_ = false;
    bool is_ok_ = true;
  };

  grpc::CompletionQueue queue_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> call_;
  Operation writing_;
  Operation reading_;
  std::thread poller_;
};

}  // namespace sluice::client
