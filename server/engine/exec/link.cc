#include "engine/exec/link.h"

#include "base/wording.h"

namespace sluice {

void Link::AddCountsTo(StepCounts& counts) const {
  counts.out += results_;
  for (size_t fate = 0; fate < counts.fates.size(); ++fate) counts.fates[fate] += fates()[fate];
  counts.time += time_;
  counts.warnings.Merge(warnings());
  counts.trace.insert(counts.trace.end(), trace_.begin(), trace_.end());
}

absl::Status Link::Inspect(Value result) {
  if (result.json_size() > limits_.max_record) return TooLarge("the result", limits_);
  if (result.depth() > limits_.max_depth) return TooDeep("the result", limits_);
  if (results_ <= trace_size_)
    trace_.push_back({morsel(), Shorten(result.Json(arena()), 4 * kKiB)});
  return cancellation_.Check();
}

}  // namespace sluice
