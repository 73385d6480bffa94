#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace sluice {

// Where a server listens: `host:port` or `unix:PATH`.
struct Address {
  static absl::StatusOr<Address> Parse(absl::string_view text);

  bool is_unix() const { return !path.empty(); }
  // Whether only this machine can reach it.
  bool is_local() const;
  std::string ToString() const;

  // Fails if another server has this Unix socket, which binding would take from it.
  absl::Status CheckFree() const;

  std::string path;
  std::string host;
  int port = 0;
};

}  // namespace sluice
