#include "duplex_call.h"

#include <utility>

namespace sluice::client {

void* DuplexCall::Operation::Begin() {
  const std::lock_guard lock(mutex_);
  is_running_ = true;
  return this;
}

void DuplexCall::Operation::End(bool is_ok) {
  {
    const std::lock_guard lock(mutex_);
    is_running_ = false;
    is_ok_ = is_ok;
  }
  ended_.notify_one();
}

bool DuplexCall::Operation::Await() {
  std::unique_lock lock(mutex_);
  ended_.wait(lock, [this] { return !is_running_; });
  return is_ok_;
}

DuplexCall::DuplexCall(std::shared_ptr<grpc::Channel> channel, const std::string& method,
                       grpc::ClientContext& context)
    : call_(grpc::GenericStub(std::move(channel)).PrepareCall(&context, method, &queue_)),
      poller_([this] {
        void* tag = nullptr;
        for (bool is_ok = false; queue_.Next(&tag, &is_ok);)
          static_cast<Operation*>(tag)->End(is_ok);
      }) {
  call_->StartCall(writing_.Begin());
  // Otherwise the first read waits for both. In gRPC 1.51 that read never returns if the server
  // resets the stream during a write.
  call_->ReadInitialMetadata(reading_.Begin());
}

DuplexCall::~DuplexCall() {
  queue_.Shutdown();
  poller_.join();
}

bool DuplexCall::Write(const grpc::ByteBuffer& message) {
  if (!writing_.Await()) return false;
  call_->Write(message, writing_.Begin());
  return true;
}

void DuplexCall::WritesDone() {
  if (writing_.Await()) call_->WritesDone(writing_.Begin());
}

bool DuplexCall::Read(grpc::ByteBuffer& message) {
  reading_.Await();
  call_->Read(&message, reading_.Begin());
  return reading_.Await();
}

grpc::Status DuplexCall::Finish() {
  grpc::Status status;
  call_->Finish(&status, reading_.Begin());
  reading_.Await();
  writing_.Await();
  return status;
}

}  // namespace sluice::client
