#include "send_buffer.h"

#include <grpc/support/sync.h>
#include <sys/socket.h>

namespace sluice::client {
namespace {

// SetSocketMutator() is gRPC's one way to set a socket's options, but the header that describes its
// argument isn't installed. These two have that layout, which a test checks.
struct MutatorMethods {
  bool (*mutate)(int socket, grpc_socket_mutator* self);
  int (*compare)(grpc_socket_mutator* a, grpc_socket_mutator* b);
  void (*destroy)(grpc_socket_mutator* self);
  void (*newer_mutate)();
};

struct Mutator {
  const MutatorMethods* methods;
  gpr_refcount references;
};

bool Widen(int socket, grpc_socket_mutator* /*self*/) {
  // The kernel lowers it to `net.core.wmem_max`.
  constexpr int kBytes = 2 * 1024 * 1024;
  sockaddr name{};
  socklen_t size = sizeof name;
  if (getsockname(socket, &name, &size) == 0 && name.sa_family == AF_UNIX)
    setsockopt(socket, SOL_SOCKET, SO_SNDBUF, &kBytes, sizeof kBytes);
  return true;
}

}  // namespace

void WidenSendBuffer(grpc::ChannelArguments& arguments) {
  static constexpr MutatorMethods kMethods{
      .mutate = Widen,
      .compare = [](grpc_socket_mutator* /*a*/, grpc_socket_mutator* /*b*/) { return 0; },
      .destroy = [](grpc_socket_mutator* self) { delete reinterpret_cast<Mutator*>(self); }};
  // It takes over the one reference.
  arguments.SetSocketMutator(reinterpret_cast<grpc_socket_mutator*>(new Mutator{&kMethods, {1}}));
}

}  // namespace sluice::client
