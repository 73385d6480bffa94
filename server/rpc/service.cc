#include "rpc/service.h"

#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/impl/rpc_service_method.h>

#include <array>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "engine/calls.h"
#include "engine/job.h"
#include "wire/batch_bytes.h"

namespace sluice {
namespace {

enum Method : uint8_t { kTransform, kStream, kCheck };
constexpr std::array kMethods = {"/sluice.v1.TransformService/Transform",
                                 "/sluice.v1.TransformService/Stream",
                                 "/sluice.v1.TransformService/Check"};

// What a call takes before it holds any record: its thread, its lanes and gRPC's buffers.
constexpr size_t kCallBytes = 256 * kKiB;

template <typename Message>
absl::StatusOr<std::optional<Message>> Receive(ServerCall& call) {
  ASSIGN_OR_RETURN(std::optional<grpc::ByteBuffer> bytes, call.Read());
  if (!bytes) return std::nullopt;
  Message message;
  if (grpc::SerializationTraits<Message>::Deserialize(&*bytes, &message).ok()) return message;
  return Failure(
      ProblemKind::kInput,
      absl::StrCat("a message is not a valid ", message.GetTypeName(),
                   "; it may have a "
                   "string that is not UTF-8, or typed records that nest more than 30 levels"));
}

template <typename Message>
grpc::ByteBuffer Serialize(const Message& message) {
  grpc::ByteBuffer bytes;
  bool owned = false;
  grpc::SerializationTraits<Message>::Serialize(message, &bytes, &owned);
  return bytes;
}

class CallConversation final : public Conversation {
 public:
  explicit CallConversation(ServerCall& call) : call_(call) {}

  bool CanRead() override { return call_.CanRead(); }
  absl::StatusOr<std::optional<v1::StreamRequest>> Read() override {
    return Receive<v1::StreamRequest>(call_);
  }
  absl::Status Write(v1::StreamResponse response) override {
    return call_.Write(wire::Serialize(std::move(response)));
  }

 private:
  ServerCall& call_;
};

template <typename Request, typename Answer>
absl::Status ServeUnary(ServerCall& call, Answer answer) {
  const auto respond = [&]() -> absl::StatusOr<grpc::ByteBuffer> {
    ASSIGN_OR_RETURN(std::optional<Request> request, Receive<Request>(call));
    if (!request) return Failure(ProblemKind::kOrder, "the call has no request");
    ASSIGN_OR_RETURN(const auto response, answer(*std::move(request)));
    return Serialize(response);
  };
  const absl::StatusOr<grpc::ByteBuffer> response = respond();
  return call.Finish(response.status(), response.ok() ? &*response : nullptr);
}

}  // namespace

// A unary call is a stream of one message each way. Taking it as such lets it be refused unread.
Service::Service(Engine& engine) : engine_(engine), threads_(engine.limits().max_calls) {
  for (int method = 0; method < static_cast<int>(kMethods.size()); ++method) {
    AddMethod(new grpc::internal::RpcServiceMethod(
        kMethods[method], grpc::internal::RpcMethod::BIDI_STREAMING, nullptr));
    MarkMethodRaw(method);
  }
}

void Service::Listen(grpc::ServerCompletionQueue& queue) {
  for (int method = 0; method < static_cast<int>(kMethods.size()); ++method)
    AwaitCall(method, queue);
}

void Service::AwaitIdle() {
  std::unique_lock lock(mutex_);
  idle_.wait(lock, [this] { return calls_ == 0; });
}

void Service::AwaitCall(int method, grpc::ServerCompletionQueue& queue) {
  const auto call = std::make_shared<ServerCall>(engine_.memory(), engine_.limits().stall_timeout);
  call->Await(
      [&](grpc::ServerContext& context, ServerCall::Stream& stream, void* tag) {
        RequestAsyncBidiStreaming(method, &context, &stream, &queue, &queue, tag);
      },
      [this, method, call, &queue] {
        Admit(method, call);
        AwaitCall(method, queue);
      });
}

void Service::Admit(int method, const std::shared_ptr<ServerCall>& call) {
  const std::lock_guard lock(mutex_);
  const size_t max_calls = engine_.limits().max_calls;
  if (calls_ == max_calls) {
    return call->Refuse(
        Failure(ProblemKind::kLimit,
                absl::StrCat("the server already has --max-calls (", max_calls, ") calls")));
  }
  if (!engine_.memory().TryTake(kCallBytes)) return call->Refuse(OutOfMemory(engine_.memory()));
  ++calls_;
  call->ReadFirst([this, method, call] {
    threads_.Run([this, method, call] {
      Serve(method, *call).IgnoreError();
      engine_.memory().Release(kCallBytes);
      const std::lock_guard done_lock(mutex_);
      if (--calls_ == 0) idle_.notify_all();
    });
  });
}

absl::Status Service::Serve(int method, ServerCall& call) {
  if (method == kStream) {
    CallConversation conversation(call);
    return call.Finish(Stream(engine_, conversation, call.cancellation()));
  }
  if (method == kTransform) {
    return ServeUnary<v1::TransformRequest>(call, [&](v1::TransformRequest request) {
      return Transform(engine_, std::move(request), call.cancellation());
    });
  }
  return ServeUnary<v1::CheckRequest>(call, [&](const v1::CheckRequest& request) {
    return absl::StatusOr<v1::CheckResponse>(Check(engine_, request));
  });
}

}  // namespace sluice
