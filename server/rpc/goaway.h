#pragma once

namespace grpc {
class Server;
}

namespace sluice {

// Asks every caller that is connected now to take its next calls elsewhere, with HTTP/2's GOAWAY.
// The server goes on serving the calls that they had already sent, and closes each connection after
// its last. It may be repeated.
void SendGoaway(grpc::Server& server);

}  // namespace sluice
