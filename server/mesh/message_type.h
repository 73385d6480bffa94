#pragma once

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "codec/messages/type_set.h"
#include "mesh/protocol.h"

namespace sluice::mesh {

// Fails unless the gRPC method at `path` sends messages of the type `expected` in that direction.
// The bytes can't tell: those of another type would pass every step as unknown fields. `types` are
// the server's, or null.
absl::Status CheckMessageType(absl::string_view path, Direction direction,
                              absl::string_view expected, const TypeSet* types);

}  // namespace sluice::mesh
