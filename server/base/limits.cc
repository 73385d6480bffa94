#include "base/limits.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "base/problem.h"

namespace sluice {

size_t Limits::MaxMessage() const { return std::max(max_record, 4 * kMiB) + 64 * kKiB; }

absl::Status TooLarge(absl::string_view what, const Limits& limits) {
  return Failure(ProblemKind::kLimit, absl::StrCat(what, " is larger than --max-record (",
                                                   FormatSize(limits.max_record), ")"));
}

absl::Status TooDeep(absl::string_view what, const Limits& limits) {
  return Failure(ProblemKind::kLimit, absl::StrCat(what, " nests deeper than --max-depth (",
                                                   limits.max_depth, " levels)"));
}

absl::Status PipelineTooLarge(const Limits& limits) {
  return Failure(ProblemKind::kLimit, absl::StrCat("the pipeline is larger than --max-pipeline (",
                                                   FormatSize(limits.max_pipeline), ")"));
}

std::string FormatSize(size_t bytes) {
  for (const auto& [unit, name] : {std::pair(kGiB, "GiB"), {kMiB, "MiB"}, {kKiB, "KiB"}}) {
    if (bytes >= unit && bytes % unit == 0) return absl::StrCat(bytes / unit, name);
  }
  return absl::StrCat(bytes, "B");
}

}  // namespace sluice
