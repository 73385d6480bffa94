// Numbers to and from binary floating point.
#pragma once

#include <cstdint>
#include <optional>

#include "absl/strings/string_view.h"
#include "record/arena.h"
#include "record/value.h"

namespace sluice {

// The shortest number that reads back as `number`, which must be finite.
Value FromDouble(double number, Arena& arena);

// The double nearest to a JSON number, and what reading it back would give.
struct NearestDouble {
  NearestDouble(absl::string_view spelling, Arena& arena);

  double number = 0;
  bool is_equal = false;
  bool is_spelled_alike = false;
};

// The number, if it is spelled as an int64 is.
std::optional<int64_t> ToInt64(absl::string_view spelling);

}  // namespace sluice
