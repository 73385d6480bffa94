#include "rpc/server.h"

#include <grpcpp/grpcpp.h>
#include <grpcpp/health_check_service_interface.h>
#include <grpcpp/resource_quota.h>
#include <sys/stat.h>

#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "engine/engine.h"
#include "rpc/address.h"
#include "rpc/service.h"

namespace sluice {
namespace {

absl::StatusOr<std::vector<Address>> CheckAddresses(const ServerOptions& options) {
  std::vector<Address> addresses;
  for (const std::string& text : options.listen) {
    ASSIGN_OR_RETURN(const Address address, Address::Parse(text));
    if (!address.is_local() && !options.insecure) {
      return absl::InvalidArgumentError(
          absl::StrCat("other machines could reach ", Printable(text),
                       " without encryption or a "
                       "password; listen on loopback, or pass --insecure"));
    }
    RETURN_IF_ERROR(address.CheckFree());
    addresses.push_back(address);
  }
  return addresses;
}

class GrpcServer final : public Server {
 public:
  explicit GrpcServer(const ServerOptions& options)
      : engine_(options.limits, options.threads), service_(engine_) {}
  ~GrpcServer() override { Stop(absl::ZeroDuration()); }

  absl::Status Start(std::vector<Address> addresses) {
    grpc::EnableDefaultHealthCheckService(true);
    grpc::ServerBuilder builder;
    for (Address& address : addresses)
      builder.AddListeningPort(address.ToString(), grpc::InsecureServerCredentials(),
                               &address.port);
    const std::string wanted = absl::StrJoin(
        addresses, ", ", [](std::string* out, const Address& a) { *out += a.ToString(); });
    // Or a second server could share the port, and each get some of the calls.
    builder.AddChannelArgument(GRPC_ARG_ALLOW_REUSEPORT, 0);
    builder.SetMaxReceiveMessageSize(static_cast<int>(engine_.limits().MaxMessage()));
    builder.RegisterService(&service_);
    queue_ = builder.AddCompletionQueue();

    // A Unix socket is for this user alone, from its first moment.
    const mode_t mask = umask(0177);
    server_ = builder.BuildAndStart();
    umask(mask);
    if (server_ == nullptr) {
      return absl::UnavailableError(
          absl::StrCat("can't listen on ", Printable(wanted),
                       "; the address is in use, or is not this "
                       "machine's, or the socket's folder can't be written"));
    }
    for (const Address& address : addresses) addresses_.push_back(address.ToString());
    server_->GetHealthCheckService()->SetServingStatus("sluice.v1.TransformService", true);
    service_.Listen(*queue_);
    poller_ = std::thread([this] { Poll(); });
    return absl::OkStatus();
  }

  const std::vector<std::string>& addresses() const override { return addresses_; }

  std::shared_ptr<grpc::Channel> InProcessChannel() override {
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(-1);
    return server_->InProcessChannel(arguments);
  }

  void Stop(absl::Duration grace) override {
    if (!poller_.joinable()) return;
    server_->GetHealthCheckService()->Shutdown();
    server_->Shutdown(absl::ToChronoTime(absl::Now() + grace));
    service_.AwaitIdle();
    queue_->Shutdown();
    poller_.join();
  }

 private:
  void Poll() {
    void* tag = nullptr;
    for (bool ok = false; queue_->Next(&tag, &ok);)
      (*std::unique_ptr<Completion>(static_cast<Completion*>(tag)))(ok);
  }

  Engine engine_;
  Service service_;
  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::unique_ptr<grpc::Server> server_;
  std::vector<std::string> addresses_;
  std::thread poller_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  ASSIGN_OR_RETURN(std::vector<Address> addresses, CheckAddresses(options));
  auto server = std::make_unique<GrpcServer>(options);
  RETURN_IF_ERROR(server->Start(std::move(addresses)));
  return server;
}

}  // namespace sluice
