#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"
#include "expr/evaluator.h"
#include "expr/time/time_format.h"
#include "expr/time/zone.h"
#include "record/arena.h"
#include "record/value.h"

namespace sluice {

// Writes times by a strftime format, with English names. Immutable.
class TimeWriter final : public Prepared {
 public:
  // An error is a FaultAt().
  static absl::StatusOr<std::unique_ptr<const TimeWriter>> Compile(absl::string_view format);

  explicit TimeWriter(std::vector<TimePart> parts);

  // The text of the time `nanoseconds` after `seconds` since 1970. A null `zone` is UTC.
  Value Write(int64_t seconds, int32_t nanoseconds, const Zone* zone, Arena& arena) const;

  size_t bytes() const override { return parts_.size() * sizeof(TimePart); }

 private:
  std::vector<TimePart> parts_;
  size_t max_size_ = 0;
  bool needs_escapes_ = false;
};

}  // namespace sluice
