#include "codec/chunk.h"

#include "absl/strings/str_cat.h"
#include "base/wording.h"

namespace sluice {

Problem BadRecord::Describe(int64_t position) const {
  std::string place = origin.empty() ? "" : Printable(Shorten(origin, 200)) + ", ";
  place = line == 0 ? "" : absl::StrCat(place, "line ", line, ", column ", column, ": ");
  return {past_limit ? ProblemKind::kLimit : ProblemKind::kInput,
          place + cause,
          "input",
          position,
          line,
          column};
}

std::optional<BadRecord> CheckLimits(size_t size, size_t depth, const Limits& limits) {
  if (size <= limits.max_record && depth <= limits.max_depth) return std::nullopt;
  const absl::Status refusal =
      (size > limits.max_record ? TooLarge : TooDeep)("the record", limits);
  return BadRecord{.cause = std::string(refusal.message()), .resumable = false, .past_limit = true};
}

}  // namespace sluice
