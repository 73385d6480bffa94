#pragma once

#include <cstdint>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "base/problem.h"
#include "base/status_macros.h"
#include "steps/output.h"

namespace sluice {

// What a step gets while it is saved or restored. The records that it then takes in again have been
// accounted for, so nobody looks at its counts and warnings, and its results go nowhere.
class QuietOutput final : public Output {
 public:
  explicit QuietOutput(Evaluator& evaluator) : Output(evaluator, /*lane=*/0) {}

  // Why a step refused a saved record.
  static absl::Status Refusal(const Evaluator& evaluator) {
    RETURN_IF_ERROR(evaluator.aborted());
    return Failure(
        ProblemKind::kInput,
        absl::StrCat("the state holds a record that the step can't take: ", evaluator.cause()));
  }

  absl::Status Emit(Record /*record*/) override { return absl::OkStatus(); }
  absl::Status RejectAll(Record /*record*/, uint64_t /*inputs*/) override {
    return Refusal(evaluator());
  }

 private:
  absl::Status EmitNamed(OutputId /*output*/, Record /*record*/) override {
    return absl::OkStatus();
  }
};

}  // namespace sluice
