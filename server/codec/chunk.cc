#include "codec/chunk.h"

#include <algorithm>
#include <bit>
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

bool Decoded::MakeRoomForCells() {
  constexpr size_t kLeastBytes = 16 * kKiB;
  constexpr size_t kMostBytes = kMiB;
  if (wanted == nullptr) return false;
  const size_t row_bytes = std::max<size_t>(width, 1) * sizeof(Value);
  const size_t needed = (records.size() + 1) * row_bytes;
  if (needed > kMostBytes) return false;
  if (needed > cell_memory.size()) {
    Block larger(std::max(std::bit_ceil(needed), kLeastBytes));
    CopyBytes({cell_memory.data(), cell_memory.size()}, larger.data());
    cell_memory = std::move(larger);
  }
  rows_with_cells = cell_memory.size() / row_bytes;
  return true;
}

std::optional<BadRecord> CheckLimits(size_t size, size_t depth, const Limits& limits) {
  if (size <= limits.max_record && depth <= limits.max_depth) return std::nullopt;
  const absl::Status refusal =
      (size > limits.max_record ? TooLarge : TooDeep)("the record", limits);
  return BadRecord{.cause = std::string(refusal.message()), .resumable = false, .past_limit = true};
}

}  // namespace sluice
