#include "rpc/listener.h"

#include <fcntl.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <memory>
#include <system_error>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/time/clock.h"
#include "base/log.h"
#include "base/machine.h"
#include "base/wording.h"

namespace sluice {
namespace {

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

void SetOption(int socket, int level, int name, int value) {
  setsockopt(socket, level, name, &value, sizeof value);
}

// 0 if it is closed.
ino_t InodeOf(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

// Closes a socket whose setup has just failed, and returns why it did.
int Abandon(int socket) {
  const int error = errno;
  if (socket >= 0) close(socket);
  return error;
}

in_port_t& PortOf(sockaddr& name) {
  return name.sa_family == AF_INET6 ? reinterpret_cast<sockaddr_in6&>(name).sin6_port
                                    : reinterpret_cast<sockaddr_in&>(name).sin_port;
}

}  // namespace

Listener::Listener() : closing_(eventfd(0, EFD_CLOEXEC)) {}

Listener::~Listener() {
  Close();
  close(closing_);
}

absl::Status Listener::Bind(Address& address, unsigned mode, const Handler& handler) {
  int error = 0;
  if (address.is_unix()) {
    error = BindUnix(address.path, mode, handler);
  } else if (address.host == "0.0.0.0" || address.host == "[::]") {
    // Either stands for every address of both families, as far as the machine has them.
    error = BindTcp("::", address.port, handler);
    if (error != 0 && error != EADDRINUSE) error = BindTcp("0.0.0.0", address.port, handler);
  } else {
    const std::string host(absl::StripSuffix(absl::StripPrefix(address.host, "["), "]"));
    error = BindTcp(host, address.port, handler);
  }
  if (error == 0) return absl::OkStatus();
  return absl::UnavailableError(
      absl::StrCat("can't listen on ", Printable(address.ToString()), ": ",
                   error == EADDRNOTAVAIL ? "it is not this machine's"
                                          : std::generic_category().message(error)));
}

int Listener::BindUnix(const std::string& path, unsigned mode, const Handler& handler) {
  sockaddr_un name{.sun_family = AF_UNIX};
  path.copy(name.sun_path, sizeof name.sun_path - 1);
  if (struct stat stale{}; stat(path.c_str(), &stale) == 0 && S_ISSOCK(stale.st_mode))
    unlink(path.c_str());
  const int descriptor = socket(AF_UNIX, SOCK_STREAM | kSocketFlags, 0);
  // Nobody can connect before listen(), by when it has its mode.
  if (descriptor < 0 || bind(descriptor, reinterpret_cast<sockaddr*>(&name), sizeof name) != 0 ||
      chmod(path.c_str(), mode & 0777) != 0 || listen(descriptor, SOMAXCONN) != 0) {
    return Abandon(descriptor);
  }
  sockets_.push_back({descriptor, path, handler});
  return 0;
}

int Listener::BindTcp(const std::string& host, int& port, const Handler& handler) {
  const addrinfo hints{.ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (getaddrinfo(host.c_str(), nullptr, &hints, &found) != 0) return EADDRNOTAVAIL;
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  int error = 0;
  // A name may have addresses of a family that the machine lacks, and may list one twice.
  std::vector<std::string> bound;
  for (addrinfo* entry = found; entry != nullptr && error != EADDRINUSE; entry = entry->ai_next) {
    const std::string key(reinterpret_cast<const char*>(entry->ai_addr), entry->ai_addrlen);
    if (std::ranges::count(bound, key) > 0) continue;
    const int descriptor = socket(entry->ai_family, SOCK_STREAM | kSocketFlags, 0);
    if (descriptor < 0) {
      error = errno;
      continue;
    }
    // Connections inherit these.
    SetOption(descriptor, SOL_SOCKET, SO_REUSEADDR, 1);
    SetOption(descriptor, IPPROTO_TCP, TCP_NODELAY, 1);
    if (entry->ai_family == AF_INET6) SetOption(descriptor, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    PortOf(*entry->ai_addr) = htons(port);
    if (bind(descriptor, entry->ai_addr, entry->ai_addrlen) != 0 ||
        listen(descriptor, SOMAXCONN) != 0 ||
        getsockname(descriptor, entry->ai_addr, &entry->ai_addrlen) != 0) {
      error = Abandon(descriptor);
      continue;
    }
    port = ntohs(PortOf(*entry->ai_addr));
    sockets_.push_back({descriptor, "", handler});
    bound.push_back(key);
  }
  return bound.empty() || error == EADDRINUSE ? error : 0;
}

void Listener::Start() {
  if (!sockets_.empty()) thread_ = std::thread([this] { AcceptUntilClosed(); });
}

void Listener::Close() {
  const bool has_started = thread_.joinable();
  eventfd_write(closing_, 1);
  if (has_started) thread_.join();
  for (const Socket& socket : std::exchange(sockets_, {})) {
    if (!socket.path.empty()) unlink(socket.path.c_str());
    if (has_started) AcceptWaiting(socket);
    close(socket.descriptor);
  }
}

bool Listener::HasConnections() {
  const std::lock_guard lock(mutex_);
  absl::erase_if(connections_,
                 [](const auto& entry) { return InodeOf(entry.first) != entry.second; });
  return !connections_.empty();
}

void Listener::AcceptUntilClosed() {
  constexpr int kPauseMilliseconds = 50;
  std::vector<pollfd> watched = {{.fd = closing_, .events = POLLIN}};
  for (const Socket& socket : sockets_) watched.push_back({socket.descriptor, POLLIN, 0});
  while (watched.front().revents == 0) {
    bool is_well = true;
    for (const Socket& socket : sockets_) is_well = AcceptWaiting(socket) && is_well;
    poll(watched.data(), is_well ? watched.size() : 1, is_well ? -1 : kPauseMilliseconds);
  }
}

bool Listener::AcceptWaiting(const Socket& socket) {
  // The HTTP library can use only descriptors below this.
  constexpr size_t kMostReserved = FD_SETSIZE;
  // No more than can be waiting now, so that a flood doesn't keep the thread here.
  for (int i = 0; i <= SOMAXCONN; ++i) {
    const int accepted = accept4(socket.descriptor, nullptr, nullptr, kSocketFlags);
    if (accepted < 0) {
      if (errno == EAGAIN) return true;
      if (errno == EINTR || errno == ECONNABORTED) continue;
      Complain(errno);
      return false;
    }
    const int reserved = static_cast<int>(std::min(DescriptorLimit() / 4, kMostReserved));
    const int connection = fcntl(accepted, F_DUPFD_CLOEXEC, reserved);
    if (connection < 0) Complain(errno);
    close(accepted);
    if (connection < 0) continue;
    // Unlike TCP's, this buffer doesn't grow, and a batch would wake the two sides many times.
    if (!socket.path.empty()) SetOption(connection, SOL_SOCKET, SO_SNDBUF, 1024 * 1024);
    {
      const std::lock_guard lock(mutex_);
      connections_[connection] = InodeOf(connection);
    }
    socket.handler(connection);
  }
  return true;
}

void Listener::Complain(int error) {
  if (absl::Now() - last_complaint_ < absl::Seconds(10)) return;
  last_complaint_ = absl::Now();
  Log("error", "connections can't be accepted for now",
      {{"error", error == EMFILE
                     ? absl::StrCat("too many open files for `ulimit -n` (", DescriptorLimit(), ")")
                     : std::generic_category().message(error)}});
}

}  // namespace sluice
