#include "cli/commands.h"
#include "cli/connect.h"

namespace sluice {

int ServeCommand(const ServeOptions& options) {
  const StopSignals stop;
  // A log's reader that goes away must not take the server with it.
  static_cast<void>(std::signal(SIGPIPE, SIG_IGN));
  // Operators send it to reload, which happens anyway.
  static_cast<void>(std::signal(SIGHUP, SIG_IGN));
  const absl::StatusOr<std::unique_ptr<Server>> server = Server::Start(options.server);
  if (!server.ok()) return Conclude(server.status());
  stop.Await();
  (*server)->Stop(options.grace);
  return 0;
}

}  // namespace sluice
