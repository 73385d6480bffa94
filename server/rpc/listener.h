#pragma once

#include <sys/types.h>

#include <functional>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/time/time.h"
#include "rpc/address.h"

namespace sluice {

// Accepts connections, on a thread of its own. gRPC's listener gives up for good the first time
// that the process is out of descriptors, and can't be closed without cancelling calls.
//
// Connections never get the lowest descriptors, so however many there are, the server can still
// spill, start scripts, reload files and serve metrics.
class Listener {
 public:
  // Takes over the descriptor of a connection.
  using Handler = std::function<void(int connection)>;

  Listener();
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  // Fills in the port, if it is 0. A Unix socket gets `mode`.
  absl::Status Bind(Address& address, unsigned mode, const Handler& handler);
  // Follows every Bind().
  void Start();
  // Hands over the connections that are waiting, and frees the addresses for another server.
  void Close();

  // Whether any that it handed over is still open.
  bool HasConnections();

 private:
  struct Socket {
    int descriptor;
    std::string path;  // Empty unless it is a Unix socket.
    Handler handler;
  };

  // These return 0 or an `errno`.
  int BindUnix(const std::string& path, unsigned mode, const Handler& handler);
  int BindTcp(const std::string& host, int& port, const Handler& handler);

  void AcceptUntilClosed();
  // False if it must be tried again after a pause.
  bool AcceptWaiting(const Socket& socket);
  void Complain(int error);

  std::vector<Socket> sockets_;
  // An event that ends the thread.
  int closing_;
  absl::Time last_complaint_ = absl::InfinitePast();
  std::mutex mutex_;
  // The inode of each connection, by which to tell whether its descriptor has been closed or
  // reused.
  absl::flat_hash_map<int, ino_t> connections_;
  std::thread thread_;
};

}  // namespace sluice
