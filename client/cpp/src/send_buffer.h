#pragma once

#include <grpcpp/support/channel_arguments.h>

namespace sluice::client {

// Lets a channel's Unix sockets take a whole batch. Unlike TCP's, their buffers don't grow, and
// each batch would wake both sides several times.
void WidenSendBuffer(grpc::ChannelArguments& arguments);

}  // namespace sluice::client
