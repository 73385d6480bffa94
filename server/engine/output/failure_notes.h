// What a failure may carry besides its Problem.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"

namespace sluice {

// The names of the conditions of a `validate` step that a record broke.
absl::Status WithReasons(absl::Status failure, std::span<const std::string> reasons);
std::vector<std::string> ReasonsOf(const absl::Status& failure);

// Vouches for the message of a failure whose kind could quote a record.
absl::Status QuotingNoRecord(absl::Status failure);
// Its message if that may go into a log or a header, or else "".
absl::string_view MessageWithoutRecords(const absl::Status& failure);

}  // namespace sluice
