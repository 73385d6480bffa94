#include "rpc/http_server.h"

#include "absl/strings/str_replace.h"
#include "base/wording.h"

namespace sluice {

HttpServer::~HttpServer() {
  server_.stop();
  if (thread_.joinable()) thread_.join();
}

absl::Status HttpServer::Start(Address& address) {
  if (address.is_unix())
    return absl::InvalidArgumentError("HTTP needs an address of the form `host:port`");
  // The library's default is SO_REUSEPORT, with which a second server would share the port.
  server_.set_socket_options([](int socket) {
    const int on = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  });
  server_.new_task_queue = [] { return new httplib::ThreadPool(4); };
  server_.set_keep_alive_max_count(1);
  const std::string host = absl::StrReplaceAll(address.host, {{"[", ""}, {"]", ""}});
  const bool bound = address.port == 0 ? (address.port = server_.bind_to_any_port(host)) > 0
                                       : server_.bind_to_port(host, address.port);
  if (!bound)
    return absl::UnavailableError("can't listen on " + Printable(address.ToString()) +
                                  "; it is in use, or is not this machine's");
  thread_ = std::thread([this] { server_.listen_after_bind(); });
  // Until then, stop() would do nothing.
  while (!server_.is_running()) std::this_thread::yield();
  return absl::OkStatus();
}

}  // namespace sluice
