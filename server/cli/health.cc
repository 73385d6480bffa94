#include "rpc/health.h"

#include <cstdlib>

#include "cli/commands.h"
#include "cli/connect.h"

namespace sluice {

int HealthCommand(Target target) {
  // In the server's own container, the variable that tells it where to listen.
  for (const char* address : std::initializer_list<const char*>{
           secure_getenv("SLUICE_ADDRESS"), secure_getenv("SLUICE_LISTEN"), kDefaultAddress}) {
    if (target.address.empty() && address != nullptr) target.address = address;
  }
  target.address = target.address.substr(0, target.address.find(','));
  const absl::StatusOr<Connected> connected = Connect(target);
  return Conclude(connected.ok() ? ProbeHealth(connected->client.channel(), absl::Seconds(3))
                                 : connected.status());
}

}  // namespace sluice
