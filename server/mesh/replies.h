#pragma once

#include <functional>

#include "absl/status/status.h"
#include "mesh/protocol.h"

namespace sluice::mesh {

// May wait while Envoy isn't reading.
using Sender = std::function<absl::Status(const ToEnvoy&)>;

// Writes Envoy's replies for one direction.
class Replies {
 public:
  // `send` must outlive this.
  Replies(Direction direction, const Sender& send)
      : is_request_(direction == Direction::kRequest), send_(send) {}

  absl::Status ToHeaders(ext_proc::HeaderMutation changes) const;
  absl::Status ToTrailers(ext_proc::HeaderMutation changes) const;

  // For BUFFERED mode.
  absl::Status ReplaceBody(Pieces body, ext_proc::HeaderMutation changes) const;

  // For FULL_DUPLEX_STREAMED mode. It `ends_stream` unless more of the body or trailers follow.
  absl::Status StreamBody(const Pieces& body, bool ends_stream) const;

 private:
  ext_proc::CommonResponse& BodyPart(ToEnvoy& reply) const;

  const bool is_request_;
  const Sender& send_;
};

}  // namespace sluice::mesh
