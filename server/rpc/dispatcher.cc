#include "rpc/dispatcher.h"

#include <chrono>
#include <utility>

#include "absl/strings/str_cat.h"

namespace sluice {

void Dispatcher::Add(const std::string& service, const std::string& name, Method method) {
  services_.insert(service);
  methods_[absl::StrCat("/", service, "/", name)] = std::move(method);
}

void Dispatcher::Register(grpc::ServerBuilder& builder) {
  builder.RegisterAsyncGenericService(&service_);
  queue_ = builder.AddCompletionQueue();
}

void Dispatcher::Start() {
  AwaitCall();
  poller_.Start([this] { return Poll(); });
}

void Dispatcher::AwaitCall() {
  std::unique_lock lock(mutex_);
  const auto entry = calls_.emplace(calls_.end());
  const std::shared_ptr<ServerCall> call(new ServerCall(shared_), [this, entry](ServerCall* ended) {
    delete ended;
    const std::lock_guard end_lock(mutex_);
    calls_.erase(entry);
    if (calls_.empty()) no_calls_.notify_all();
  });
  *entry = call;
  lock.unlock();
  call->Await(service_, *queue_, [this, call] {
    if (const auto found = methods_.find(call->method()); found != methods_.end()) {
      found->second(*call);
    } else {
      call->Refuse(absl::UnimplementedError("the server has no such method"));
    }
    AwaitCall();
  });
}

bool Dispatcher::Poll() {
  using Clock = std::chrono::system_clock;
  // How soon gRPC's quota follows a handler that is taking memory.
  constexpr std::chrono::milliseconds kFollowTime(5);
  void* tag = nullptr;
  bool ok = false;
  const auto next = queue_->AsyncNext(
      &tag, &ok, shared_.busy > 0 ? Clock::now() + kFollowTime : Clock::time_point::max());
  if (next == grpc::CompletionQueue::GOT_EVENT)
    (*std::unique_ptr<Completion>(static_cast<Completion*>(tag)))(ok);
  shared_.messages.Follow();
  // A read that fails has freed what had arrived of its message.
  if (shared_.busy > 0 || !ok) shared_.messages.TrimIfOver();
  return next != grpc::CompletionQueue::SHUTDOWN;
}

std::vector<std::shared_ptr<ServerCall>> Dispatcher::Calls() {
  std::vector<std::shared_ptr<ServerCall>> calls;
  const std::lock_guard lock(mutex_);
  for (const std::weak_ptr<ServerCall>& entry : calls_) {
    if (std::shared_ptr<ServerCall> call = entry.lock()) calls.push_back(std::move(call));
  }
  return calls;
}

void Dispatcher::Drain() {
  shared_.is_draining = true;
  for (const std::shared_ptr<ServerCall>& call : Calls()) call->Wake();
}

void Dispatcher::CheckStalls() {
  for (const std::shared_ptr<ServerCall>& call : Calls()) call->CheckStall();
}

void Dispatcher::Stop() {
  {
    std::unique_lock lock(mutex_);
    no_calls_.wait(lock, [this] { return calls_.empty(); });
  }
  queue_->Shutdown();
  poller_.Join();
}

}  // namespace sluice
