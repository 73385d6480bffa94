#include "engine/output/failure_notes.h"

#include "absl/strings/cord.h"
#include "base/buffer.h"
#include "base/problem.h"

namespace sluice {
namespace {

constexpr absl::string_view kReasonsPayload = "sluice.Reasons";
constexpr absl::string_view kNoRecordPayload = "sluice.QuotesNoRecord";

}  // namespace

absl::Status WithReasons(absl::Status failure, std::span<const std::string> reasons) {
  Buffer parts;
  for (const std::string& reason : reasons) parts.AppendPart(reason);
  if (!parts.empty()) failure.SetPayload(kReasonsPayload, absl::Cord(parts.view()));
  return failure;
}

std::vector<std::string> ReasonsOf(const absl::Status& failure) {
  const std::string parts(failure.GetPayload(kReasonsPayload).value_or(absl::Cord()));
  std::vector<std::string> reasons;
  for (const char* at = parts.data(); at < parts.data() + parts.size();)
    reasons.emplace_back(ReadPart(at));
  return reasons;
}

absl::Status QuotingNoRecord(absl::Status failure) {
  failure.SetPayload(kNoRecordPayload, absl::Cord());
  return failure;
}

absl::string_view MessageWithoutRecords(const absl::Status& failure) {
  switch (ProblemOf(failure).kind) {
    case ProblemKind::kNone:
    case ProblemKind::kNotFound:
    case ProblemKind::kOrder:
    case ProblemKind::kLimit:
      return failure.message();
    default:
      return failure.GetPayload(kNoRecordPayload) ? failure.message() : "";
  }
}

}  // namespace sluice
