// google.protobuf.Timestamp and Duration, to and from values.
#pragma once

#include <cstdint>
#include <optional>

#include "record/arena.h"
#include "record/value.h"

namespace sluice {

// The two fields of either.
struct SecondsAndNanos {
  int64_t seconds = 0;
  int32_t nanos = 0;
};

// These give missing for what is outside the type's range.
Value ReadTimestamp(SecondsAndNanos time, Arena& arena);
Value ReadDuration(SecondsAndNanos time, Arena& arena);

// From RFC 3339 text or a number of seconds. Nothing if the type can't hold it exactly.
std::optional<SecondsAndNanos> ToTimestamp(Value value);
// From a number of seconds, or text such as "1.5s".
std::optional<SecondsAndNanos> ToDuration(Value value);

}  // namespace sluice
