#include "rpc/address.h"

#include <arpa/inet.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/wording.h"

namespace sluice {

absl::StatusOr<Address> Address::Parse(absl::string_view text) {
  if (absl::string_view path = text;
      absl::ConsumePrefix(&path, "unix://") || absl::ConsumePrefix(&path, "unix:")) {
    if (!path.empty() && path.size() < sizeof(sockaddr_un::sun_path) &&
        path.find_first_of("%?#") == absl::string_view::npos) {
      return Address{.path = std::string(path)};
    }
    return absl::InvalidArgumentError(absl::StrCat(
        Code(text), ": a socket's path must have 1 to 107 bytes, and no `%`, `?` or `#`"));
  }
  const size_t colon = text.rfind(':');
  Address address{.host = std::string(text.substr(0, colon))};
  if (colon == absl::string_view::npos || colon == 0 ||
      !absl::SimpleAtoi(text.substr(colon + 1), &address.port) || address.port < 0 ||
      address.port > UINT16_MAX) {
    return absl::InvalidArgumentError(
        absl::StrCat(Code(text), " is no address; write `host:port` or `unix:PATH`"));
  }
  return address;
}

bool Address::is_local() const {
  in_addr number{};
  return is_unix() || host == "localhost" || host == "[::1]" ||
         (absl::StartsWith(host, "127.") && inet_pton(AF_INET, host.c_str(), &number) == 1);
}

std::string Address::ToString() const {
  return is_unix() ? "unix:" + path : absl::StrCat(host, ":", port);
}

absl::Status Address::CheckFree() const {
  if (!is_unix()) return absl::OkStatus();
  sockaddr_un name{.sun_family = AF_UNIX};
  path.copy(name.sun_path, sizeof name.sun_path - 1);
  const int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
  const bool taken = connect(probe, reinterpret_cast<const sockaddr*>(&name), sizeof name) == 0 ||
                     errno == EAGAIN || errno == EACCES;
  close(probe);
  return taken ? absl::UnavailableError(
                     absl::StrCat("another server is listening on ", Printable(ToString())))
               : absl::OkStatus();
}

}  // namespace sluice
