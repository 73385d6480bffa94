// Values from protobuf's own objects: v1::Record, and google.protobuf.Struct.
#pragma once

#include <cstddef>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "google/protobuf/struct.pb.h"
#include "record/arena.h"
#include "record/value.h"
#include "sluice/v1/record.pb.h"

namespace sluice {

// The result points into `message` and `arena`. An error is a plain status whose message names the
// field with a number that JSON lacks.
absl::StatusOr<Value> FromProto(const v1::Value& message, Arena& arena);
absl::StatusOr<Value> FromProto(const v1::Record& message, Arena& arena);
absl::StatusOr<Value> FromProto(const google::protobuf::Value& message, Arena& arena);

}  // namespace sluice
