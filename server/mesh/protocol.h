// The messages that pass between Envoy and Sluice.
#pragma once

#include <cstdint>
#include <vector>

#include "base/bytes.h"
#include "ext_proc.pb.h"

namespace sluice::mesh {

namespace ext_proc = envoy::service::ext_proc::v3;

enum class Direction : uint8_t { kRequest, kResponse };

inline const char* NameOf(Direction direction) {
  return direction == Direction::kRequest ? "request" : "response";
}

// Some or all of a body, cut anywhere.
using Pieces = std::vector<SharedBytes>;

// A message whose field `body` is kept beside it, so that it is never copied.
template <typename Message>
struct WithBody {
  Message message;
  Pieces body;
};

using FromEnvoy = WithBody<ext_proc::ProcessingRequest>;
using ToEnvoy = WithBody<ext_proc::ProcessingResponse>;

}  // namespace sluice::mesh
