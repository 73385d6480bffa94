#include "rpc/service.h"

#include <google/protobuf/wire_format_lite.h>
#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/impl/rpc_service_method.h>

#include <array>
#include <cstring>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/log.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "engine/calls.h"
#include "engine/job.h"
#include "engine/merge.h"
#include "wire/batch_bytes.h"

namespace sluice {
namespace {

enum Method : uint8_t { kTransform, kStream, kCheck, kMerge, kListPipelines };
constexpr std::array kMethods = {
    "/sluice.v1.TransformService/Transform", "/sluice.v1.TransformService/Stream",
    "/sluice.v1.TransformService/Check", "/sluice.v1.TransformService/Merge",
    "/sluice.v1.TransformService/ListPipelines"};

// What a call takes before it holds any record: its thread, its lanes and gRPC's buffers.
constexpr size_t kCallBytes = 256 * kKiB + kWindowBytes;

// About how much memory a request takes once it is parsed. JSON stays as it is, while typed records
// become a tree of small objects.
size_t ParsedSize(grpc::ByteBuffer& bytes) {
  using google::protobuf::internal::WireFormatLite;
  constexpr size_t kTreeFactor = 16;
  constexpr int kBatchField = v1::StreamRequest::kBatchFieldNumber;
  static_assert(kBatchField == v1::TransformRequest::kInputsFieldNumber);
  if (bytes.Length() < 64 * kKiB) return 0;
  grpc::ProtoBufferReader reader(&bytes);
  google::protobuf::io::CodedInputStream input(&reader);
  size_t total = 0;
  // A batch is entered, by not skipping it, and lasts until `batch_end`.
  int batch_end = 0;
  for (int size = 0; const uint32_t tag = input.ReadTag();) {
    const bool in_batch = input.CurrentPosition() <= batch_end;
    const int field = WireFormatLite::GetTagFieldNumber(tag);
    if (WireFormatLite::GetTagWireType(tag) != WireFormatLite::WIRETYPE_LENGTH_DELIMITED) {
      if (!WireFormatLite::SkipField(&input, tag)) break;
    } else if (!input.ReadVarintSizeAsInt(&size) || static_cast<size_t>(size) > bytes.Length()) {
      break;
    } else if (!in_batch && field == kBatchField) {
      batch_end = input.CurrentPosition() + size;
    } else {
      const bool is_tree = !in_batch || field == v1::Batch::kRecordsFieldNumber ||
                           field == v1::Batch::kStructsFieldNumber;
      total += size * (is_tree ? kTreeFactor : 1);
      if (!input.Skip(size)) break;
    }
  }
  return total;
}

template <typename Message>
absl::StatusOr<std::optional<Message>> Receive(ServerCall& call, bool may_end = false) {
  ASSIGN_OR_RETURN(std::optional<grpc::ByteBuffer> bytes, call.Read(may_end));
  if (!bytes) return std::nullopt;
  RETURN_IF_ERROR(call.Reserve(ParsedSize(*bytes)));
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
  CallConversation(ServerCall& call, Metrics* metrics) : call_(call), metrics_(metrics) {}

  bool CanRead() override { return call_.CanRead(); }
  absl::StatusOr<std::optional<v1::StreamRequest>> Read(bool may_end) override {
    return Receive<v1::StreamRequest>(call_, may_end);
  }

  absl::Status Write(v1::StreamResponse response) override {
    if (metrics_ != nullptr && response.has_report()) metrics_->CountDataSet(response.report());
    return call_.Write(wire::Serialize(std::move(response)));
  }

 private:
  ServerCall& call_;
  Metrics* metrics_;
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
Service::Service(Engine& engine, const Tokens& tokens, Metrics* metrics, bool logs_failures)
    : engine_(engine),
      tokens_(tokens),
      metrics_(metrics),
      logs_failures_(logs_failures),
      threads_(engine.limits().max_calls) {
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

void Service::Drain() {
  const std::lock_guard lock(mutex_);
  for (ServerCall* call : calls_) call->Drain();
}

bool Service::IsIdle() {
  const std::lock_guard lock(mutex_);
  return calls_.empty();
}

void Service::AwaitIdle() {
  std::unique_lock lock(mutex_);
  idle_.wait(lock, [this] { return calls_.empty(); });
}

void Service::AwaitCall(int method, grpc::ServerCompletionQueue& queue) {
  const auto call = std::make_shared<ServerCall>(engine_.memory(), engine_.limits().stall_timeout);
  call->Await(
      [&](grpc::ServerContext& context, ServerCall::Stream& stream, void* tag) {
        RequestAsyncBidiStreaming(method, &context, &stream, &queue, &queue, tag);
      },
      [this, method, call, &queue] {
        Begin(method, call);
        AwaitCall(method, queue);
      });
}

absl::Status Service::Admit(ServerCall& call) {
  if (!tokens_.Admit(call.Header("authorization"))) {
    return absl::UnauthenticatedError(
        "the call needs the server's token, as `authorization: Bearer TOKEN`");
  }
  const std::lock_guard lock(mutex_);
  if (const size_t most = engine_.limits().max_calls; calls_.size() == most) {
    return Failure(ProblemKind::kLimit,
                   absl::StrCat("the server already has --max-calls (", most, ") calls"));
  }
  if (!engine_.memory().TryTake(kCallBytes)) return OutOfMemory(engine_.memory());
  calls_.insert(&call);
  return absl::OkStatus();
}

void Service::Begin(int method, const std::shared_ptr<ServerCall>& call) {
  const absl::Time start = absl::Now();
  if (metrics_ != nullptr) metrics_->StartCall();
  if (const absl::Status refusal = Admit(*call); !refusal.ok()) {
    Conclude(method, *call, refusal, start);
    return call->Refuse(refusal);
  }
  call->ReadFirst([this, method, call, start] {
    threads_.Run([this, method, call, start] {
      Conclude(method, *call, Serve(method, *call), start);
      engine_.memory().Release(kCallBytes);
      const std::lock_guard lock(mutex_);
      calls_.erase(call.get());
      if (calls_.empty()) idle_.notify_all();
    });
  });
}

absl::Status Service::Serve(int method, ServerCall& call) {
  switch (method) {
    case kStream: {
      CallConversation conversation(call, metrics_);
      return call.Finish(Stream(engine_, conversation, call.cancellation()));
    }
    case kTransform:
      return ServeUnary<v1::TransformRequest>(call, [&](v1::TransformRequest request) {
        absl::StatusOr<v1::TransformResponse> response =
            Transform(engine_, std::move(request), call.cancellation());
        if (metrics_ != nullptr && response.ok()) metrics_->CountDataSet(response->report());
        return response;
      });
    case kCheck:
      return ServeUnary<v1::CheckRequest>(call, [&](const v1::CheckRequest& request) {
        return absl::StatusOr<v1::CheckResponse>(Check(engine_, request));
      });
    case kMerge:
      return ServeUnary<v1::MergeRequest>(call, [&](const v1::MergeRequest& request) {
        return Merge(engine_, request, call.cancellation());
      });
    default:
      return ServeUnary<v1::ListPipelinesRequest>(
          call, [&](const v1::ListPipelinesRequest& /*request*/) {
            return absl::StatusOr<v1::ListPipelinesResponse>(ListPipelines(engine_));
          });
  }
}

void Service::Conclude(int method, const ServerCall& call, const absl::Status& status,
                       absl::Time start) const {
  const std::string name = std::strrchr(kMethods[method], '/') + 1;
  if (metrics_ != nullptr) metrics_->EndCall(name, status.code(), absl::Now() - start);
  if (status.ok() || !logs_failures_) return;
  const Problem problem = ProblemOf(status);
  // The other kinds' messages may quote a record.
  const bool is_safe = problem.kind == ProblemKind::kLimit || problem.kind == ProblemKind::kOrder ||
                       problem.kind == ProblemKind::kNotFound || problem.kind == ProblemKind::kNone;
  const auto number = [](auto value) { return value > 0 ? absl::StrCat(value) : ""; };
  Log(absl::IsInternal(status) ? "error" : "warning", "a call failed",
      {{"method", name},
       {"code", absl::StatusCodeToString(status.code())},
       {"kind",
        problem.kind == ProblemKind::kNone ? "" : v1::ProblemKind_Name(ToProto(problem).kind())},
       {"step", problem.step},
       {"position", number(problem.position)},
       {"line", number(problem.line)},
       {"error", is_safe ? problem.message : ""},
       {"traceparent", Shorten(call.Header("traceparent"), 128)},
       {"request_id", Shorten(call.Header("x-request-id"), 128)}});
}

}  // namespace sluice
