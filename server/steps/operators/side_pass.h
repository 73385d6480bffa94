#pragma once

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "steps/operators/operator.h"

namespace sluice {

// Runs `work` for each number below `count`, on as many threads as the context allows. It gets an
// output to compute with, which takes no result.
absl::Status RunSideBySide(size_t count, const StepContext& context, Output& out,
                           absl::FunctionRef<absl::Status(size_t, Output&)> work);

// For an operator that is the first half of a step: has it finish and emit all its parts, on as
// many threads as the context allows. `take` gets the results, and nothing is counted.
//
// To `source` and `take` this is a stage of its own, with lanes and morsels. Neither may reject a
// record.
absl::Status RunSidePass(Operator& source, const StepContext& context, Output& out,
                         absl::FunctionRef<absl::Status(Record, Output&)> take);

}  // namespace sluice
