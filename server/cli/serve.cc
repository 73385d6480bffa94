#include "base/log.h"
#include "base/machine.h"
#include "cli/commands.h"
#include "cli/connect.h"

namespace sluice {
namespace {

absl::Status ServeUntilStopped(const ServeOptions& options, const StopSignals& stop) {
  const absl::StatusOr<std::unique_ptr<Server>> server = Server::Start(options.server);
  if (!server.ok()) return server.status();
  stop.Await();
  (*server)->Stop(options.grace);
  return absl::OkStatus();
}

}  // namespace

int ServeCommand(const ServeOptions& options) {
  const StopSignals stop;
  // A log's reader that goes away must not take the server with it, nor must a log that is full.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  static_cast<void>(std::signal(SIGXFSZ, SIG_IGN));
  // Operators send it to reload, which happens anyway.
  static_cast<void>(std::signal(SIGHUP, SIG_IGN));
  RaiseDescriptorLimit();
  const absl::Status status = ServeUntilStopped(options, stop);
  FlushLog();
  return Conclude(status);
}

}  // namespace sluice
