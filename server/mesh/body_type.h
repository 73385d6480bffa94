#pragma once

#include <cstdint>

#include "absl/status/statusor.h"
#include "mesh/headers.h"

namespace sluice::mesh {

// What its headers say that a body is.
struct BodyType {
  enum class Format : uint8_t { kJson, kJsonLines, kGrpc };

  // Fails for any body that Sluice can't read as its receiver would.
  static absl::StatusOr<BodyType> Of(const Headers& headers);

  Format format = Format::kJson;
  bool is_gzipped = false;
  // Whether gRPC messages that are marked as compressed are gzip.
  bool has_gzipped_messages = false;
};

// Whether the request is a write whose headers announce a JSON text, which can't be empty.
bool NeedsBody(const Headers& request);

}  // namespace sluice::mesh
