#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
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

// Reads times by a strftime format that means one instant. Immutable.
class TimeReader final : public Prepared {
 public:
  // An error is a FaultAt().
  static absl::StatusOr<std::unique_ptr<const TimeReader>> Compile(absl::string_view format);

  explicit TimeReader(std::vector<TimePart> parts);

  // Seconds since 1970. `zone`, or UTC if it is null, applies where the text has no offset.
  //
  // Missing if `text` is no time in this format. Then `hint` may get words to follow that message.
  Value Read(absl::string_view text, const Zone* zone, Arena& arena, absl::string_view& hint) const;

  size_t bytes() const override { return parts_.size() * sizeof(TimePart); }

 private:
  // A part's `width` here is the number of digits that it must have, or 0 if that may vary. That of
  // a kEpoch is the number that it leaves to its fraction.
  std::vector<TimePart> parts_;
};

}  // namespace sluice
