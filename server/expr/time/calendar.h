// Arithmetic on whole seconds since 1970, by the calendar. A null zone is UTC.
#pragma once

#include <cstdint>
#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "expr/evaluator.h"
#include "expr/time/zone.h"

namespace sluice {

// From `second` to `year`. It has a length in one of the three, and the others are zero.
struct TimeUnit final : Prepared {
  // It takes plurals too. An error is a FaultAt().
  static absl::StatusOr<std::unique_ptr<const TimeUnit>> Named(absl::string_view name);

  // The start of the unit that `time` lies in. A week starts on Monday.
  int64_t Floor(int64_t time, const Zone* zone) const;
  // Days and longer units keep the time of day. A month that is too short gives its last day.
  int64_t Add(int64_t time, int64_t count, const Zone* zone) const;

  int64_t seconds = 0;
  int64_t days = 0;
  int64_t months = 0;
};

}  // namespace sluice
