#include <csignal>
#include <iostream>

#include "base/wording.h"
#include "cli/commands.h"

namespace sluice {

int ServeCommand(const ServeOptions& options) {
  // Blocked before any thread starts, so that only this one gets them.
  sigset_t stop_signals;
  sigemptyset(&stop_signals);
  sigaddset(&stop_signals, SIGINT);
  sigaddset(&stop_signals, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &stop_signals, nullptr);

  const absl::StatusOr<std::unique_ptr<Server>> server = Server::Start(options.server);
  if (!server.ok()) {
    std::cerr << "sluice: " << server.status().message() << "\n";
    return absl::IsInvalidArgument(server.status()) ? kExitUsage : kExitFailure;
  }
  for (const std::string& address : (*server)->addresses())
    std::cerr << "listening on " + Printable(address) + "\n";
  int signal = 0;
  sigwait(&stop_signals, &signal);
  (*server)->Stop(options.grace);
  return 0;
}

}  // namespace sluice
