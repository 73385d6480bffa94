#pragma once

#include <httplib.h>

#include <string>
#include <thread>

#include "absl/status/status.h"
#include "rpc/address.h"

namespace sluice {

// A small HTTP server on threads of its own, for metrics and the playground.
class HttpServer {
 public:
  HttpServer() = default;
  ~HttpServer();

  // For adding handlers, before Start().
  httplib::Server& routes() { return server_; }

  // Fills in the port, if it is 0.
  absl::Status Start(Address& address);

 private:
  httplib::Server server_;
  std::thread thread_;
};

}  // namespace sluice
