#pragma once

#include <optional>

#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "expr/time/zone.h"
#include "record/arena.h"
#include "record/value.h"

namespace sluice {

// An instant, with every digit of its fraction.
struct IsoTime {
  // Reads ISO 8601: a date; optionally `T` or a space and a time, with or without seconds; and
  // optionally `Z` or an offset, without which `zone` applies, or UTC if that is null. The basic
  // form, 20260304T093000Z, is read too. The result points into `text`.
  static std::optional<IsoTime> Parse(absl::string_view text, const Zone* zone = nullptr);

  // Seconds since 1970.
  Value ToSeconds(Arena& arena) const;

  int64_t seconds = 0;
  absl::string_view fraction;  // The digits after the point.
  std::optional<int> offset;   // As written, in seconds.
};

// The number ±`whole`.`fraction`.
Value DecimalSeconds(bool negative, uint64_t whole, absl::string_view fraction, Arena& arena);

}  // namespace sluice
