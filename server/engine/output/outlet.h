#pragma once

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "codec/chunk.h"
#include "steps/output.h"

namespace sluice {

// Takes the records that leave a lane's steps. What it is given lives until it returns, except the
// label of a `step`, which is the plan's. Used by one thread at a time.
class Outlet {
 public:
  virtual ~Outlet() = default;

  // OutputId::kNone is the main output.
  virtual absl::Status Add(OutputId output, Record record, Evaluator& evaluator) = 0;

  // These set a record aside, or return the failure that it is.
  virtual absl::Status Reject(const std::string& step, Record record, const RecordError& error,
                              Evaluator& evaluator) = 0;
  virtual absl::Status RejectInput(const BadRecord& bad, int64_t position,
                                   Evaluator& evaluator) = 0;
};

}  // namespace sluice
