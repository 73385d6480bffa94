#pragma once

#include <optional>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "record/arena.h"
#include "record/value.h"

namespace sluice {

// An instant, with every digit of its fraction.
struct IsoTime {
  // Reads ISO 8601: a date; optionally `T` or a space and a time, with or without seconds; and
  // optionally `Z` or an offset, without which `zone` applies. The result points into `text`.
  static std::optional<IsoTime> Parse(absl::string_view text,
                                      absl::TimeZone zone = absl::UTCTimeZone());

  // Seconds since 1970.
  Value ToSeconds(Arena& arena) const;

  int64_t seconds = 0;
  absl::string_view fraction;  // The digits after the point.
  std::optional<int> offset;   // As written, in seconds.
};

}  // namespace sluice
