#include "rpc/server.h"

#include <grpcpp/grpcpp.h>

#include <optional>
#include <thread>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "base/allocator.h"
#include "base/log.h"
#include "base/machine.h"
#include "base/periodic.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "engine/catalogue/config_folder.h"
#include "engine/catalogue/engine.h"
#include "rpc/address.h"
#include "rpc/admission.h"
#include "rpc/dispatcher.h"
#include "rpc/external_processor.h"
#include "rpc/goaway.h"
#include "rpc/health.h"
#include "rpc/listener.h"
#include "rpc/message_memory.h"
#include "rpc/reflection.h"
#include "rpc/service.h"
#include "store/spill_file.h"

namespace sluice {
namespace {

absl::StatusOr<std::vector<Address>> CheckAddresses(const ServerOptions& options) {
  const bool is_guarded =
      !options.tls.cert.empty() && (!options.token_file.empty() || !options.tls.client_ca.empty());
  std::vector<Address> addresses;
  for (const std::string& text : options.listen) {
    ASSIGN_OR_RETURN(const Address address, Address::Parse(text));
    if (!address.is_local() && !is_guarded && !options.insecure) {
      return absl::InvalidArgumentError(absl::StrCat(
          "other machines can reach ", Printable(text),
          ", so it needs --tls-cert and --tls-key, with --token-file or "
          "--tls-client-ca; if a mesh provides both encryption and identity, pass --insecure"));
    }
    RETURN_IF_ERROR(address.CheckFree());
    addresses.push_back(address);
  }
  return addresses;
}

absl::Status AllowFiles(const ServerOptions& options, Folders& folders) {
  for (const std::string& folder : options.read_files)
    RETURN_IF_ERROR(folders.AllowReading(folder));
  for (const std::string& folder : options.write_files)
    RETURN_IF_ERROR(folders.AllowWriting(folder));
  const TlsFiles& tls = options.tls;
  for (const std::string& own :
       {options.config, options.token_file, tls.cert, tls.key, tls.client_ca}) {
    if (!folders.CanChange(own)) continue;
    return absl::InvalidArgumentError(absl::StrCat("--write-files would let callers change ",
                                                   Printable(own),
                                                   "; name a folder apart from it"));
  }
  return absl::OkStatus();
}

void Tune(grpc::ServerBuilder& builder, const Limits& limits, const MessageMemory& messages) {
  builder.SetResourceQuota(messages.quota());
  builder.SetMaxReceiveMessageSize(static_cast<int>(limits.MaxMessage()));
  // ServerCall unpacks messages itself, within the limits.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_PER_MESSAGE_DECOMPRESSION, 0);
  // gRPC would let its window for each stream grow to many megabytes, which no budget sees.
  builder.AddChannelArgument(GRPC_ARG_HTTP2_BDP_PROBE, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_STREAM_LOOKAHEAD_BYTES,
                             static_cast<int>(messages.window()));
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_FRAME_SIZE, static_cast<int>(messages.window()));
  // It would keep statistics of each call and connection, which nothing reads.
  builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
  // Each connection keeps a buffer of this size.
  builder.AddChannelArgument(GRPC_ARG_TCP_MAX_READ_CHUNK_SIZE, static_cast<int>(256 * kKiB));
  // Finds callers that vanished, and lets callers ping as often as gRPC's clients ever do.
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIME_MS, 60'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_TIMEOUT_MS, 600'000);
  builder.AddChannelArgument(GRPC_ARG_KEEPALIVE_PERMIT_WITHOUT_CALLS, 1);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PINGS_WITHOUT_DATA, 0);
  builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
}

class GrpcServer final : public Server {
 public:
  explicit GrpcServer(const ServerOptions& options)
      : options_(options),
        engine_(options.limits, options.threads),
        tokens_(options.token_file),
        certificates_(options.tls),
        messages_(engine_.memory(), engine_.limits()),
        dispatcher_(messages_, engine_.limits()) {}
  ~GrpcServer() override { Stop(absl::ZeroDuration()); }

  absl::Status Start() {
    ASSIGN_OR_RETURN(std::vector<Address> addresses, CheckAddresses(options_));
    RETURN_IF_ERROR(tokens_.Load());
    RETURN_IF_ERROR(certificates_.Load());
    RETURN_IF_ERROR(CheckSpillFolder(options_.limits));
    RETURN_IF_ERROR(AllowFiles(options_, engine_.folders()));
    if (!options_.config.empty()) RETURN_IF_ERROR(config_.emplace(options_.config, engine_).Load());
    if (!options_.metrics.empty()) {
      ASSIGN_OR_RETURN(Address address, Address::Parse(options_.metrics));
      ASSIGN_OR_RETURN(metrics_, Metrics::Serve(address, engine_));
      Note("info", absl::StrCat("metrics at http://", address.ToString(), "/metrics"));
    }
    RETURN_IF_ERROR(Listen(addresses));
    for (const Address& address : addresses) Note("info", "listening on " + address.ToString());
    constexpr std::chrono::milliseconds kPause(500);
    housekeeper_ = RunPeriodically(kPause, [this] { KeepHouse(); });
    // Apart, so that loading a large table doesn't delay the revoking of a token.
    if (config_) reloader_ = RunPeriodically(kPause, [this] { Reload(); });
    return absl::OkStatus();
  }

  std::shared_ptr<grpc::Channel> InProcessChannel() override {
    grpc::ChannelArguments arguments;
    arguments.SetMaxReceiveMessageSize(-1);
    return server_->InProcessChannel(arguments);
  }

  void Stop(absl::Duration grace) override {
    if (!std::exchange(is_serving_, false)) return;
    dispatcher_.Drain();
    listener_.Close();
    Note("info", "shutting down");
    Drain(absl::Now() + grace);
    // A moment for the last statuses to leave.
    server_->Shutdown(absl::ToChronoTime(absl::Now() + std::min(grace, absl::Milliseconds(200))));
    dispatcher_.Stop();
  }

 private:
  // Serves the calls that are under way or on their way, until the callers have left.
  void Drain(absl::Time deadline) {
    // A caller that is idle may not notice GOAWAY, and one that watches health stays.
    constexpr absl::Duration kLinger = absl::Milliseconds(500);
    for (absl::Time last_busy = absl::Now(); absl::Now() < deadline;) {
      const bool has_connections = listener_.HasConnections();
      // Again and again, for connections that were still in their handshake.
      if (has_connections) SendGoaway(*server_);
      dispatcher_.Drain();
      if (!admission_->IsIdle()) {
        last_busy = absl::Now();
      } else if (!has_connections || absl::Now() - last_busy > kLinger) {
        return;
      }
      absl::SleepFor(absl::Milliseconds(20));
    }
  }

  absl::Status Listen(std::vector<Address>& addresses) {
    using Acceptor = grpc::experimental::ExternalConnectionAcceptor;
    const auto network = certificates_.is_wanted() ? certificates_.NewCredentials()
                                                   : grpc::InsecureServerCredentials();
    grpc::ServerBuilder builder;
    for (Address& address : addresses) {
      const std::shared_ptr<Acceptor> acceptor =
          builder.experimental().AddExternalConnectionAcceptor(
              grpc::ServerBuilder::experimental_type::ExternalConnectionType::FROM_FD,
              address.is_unix() ? grpc::InsecureServerCredentials() : network);
      RETURN_IF_ERROR(listener_.Bind(address, options_.socket_mode, [acceptor](int connection) {
        Acceptor::NewConnectionParameters parameters{.fd = connection};
        acceptor->HandleNewConnection(&parameters);
      }));
    }
    Tune(builder, engine_.limits(), messages_);
    admission_.emplace(engine_, tokens_, metrics_.get(), options_.logs);
    AddTransformService(dispatcher_, engine_, *admission_);
    AddExternalProcessor(dispatcher_, engine_, *admission_);
    AddHealth(dispatcher_);
    AddReflection(dispatcher_);
    dispatcher_.Register(builder);
    server_ = builder.BuildAndStart();
    if (server_ == nullptr) return absl::InternalError("gRPC's server didn't start");
    is_serving_ = true;
    dispatcher_.Start();
    listener_.Start();
    return absl::OkStatus();
  }

  void Note(absl::string_view level, absl::string_view message,
            const LogFields& fields = {}) const {
    if (options_.logs) Log(level, message, fields);
  }

  void Reload() {
    for (const ConfigFolder::Change& change : config_->Refresh()) {
      if (metrics_ != nullptr) metrics_->CountReload(change.status.ok());
      const absl::string_view error = change.status.message();
      Note(change.status.ok() ? "info" : "error",
           !change.status.ok() ? "a file is wrong, so it was not loaded"
                               : (change.version.empty() ? "removed" : "loaded"),
           {{"file", change.path},
            {"version", change.version},
            {"error", std::string(error.substr(0, error.find('\n')))}});
    }
  }

  void KeepHouse() {
    dispatcher_.CheckStalls();
    messages_.Follow();

    absl::Status secrets = tokens_.Load();
    secrets.Update(certificates_.Load());
    if (std::exchange(secrets_, secrets) != secrets && !secrets.ok()) {
      if (metrics_ != nullptr) metrics_->CountReload(false);
      Note("error", absl::StrCat(secrets.message(), "; the last good version stays"));
    }

    // Resident memory that nothing is charged for has usually been freed.
    constexpr size_t kSlack = 16 * kMiB;
    const auto measure = [this] { return std::pair(ResidentMemory(), engine_.memory().used()); };
    if (const auto now = measure();
        now != trimmed_ && now.first > at_start_ + now.second + kSlack) {
      TrimHeap();
      trimmed_ = measure();
    }
  }

  const ServerOptions options_;
  Engine engine_;
  Tokens tokens_;
  Certificates certificates_;
  // How the last load of those two went.
  absl::Status secrets_;
  // Resident memory at first. That and the accounted memory, when the heap was last trimmed.
  const size_t at_start_ = ResidentMemory();
  std::pair<size_t, size_t> trimmed_;
  std::optional<ConfigFolder> config_;
  std::unique_ptr<Metrics> metrics_;
  MessageMemory messages_;
  Dispatcher dispatcher_;
  std::optional<Admission> admission_;
  std::unique_ptr<grpc::Server> server_;
  Listener listener_;
  bool is_serving_ = false;
  std::jthread housekeeper_;
  std::jthread reloader_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const ServerOptions& options) {
  auto server = std::make_unique<GrpcServer>(options);
  RETURN_IF_ERROR(server->Start());
  return server;
}

}  // namespace sluice
