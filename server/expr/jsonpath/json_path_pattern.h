// The patterns of JSONPath's `match` and `search`: I-Regexp (RFC 9485), compiled to a Regex.
#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/limits.h"
#include "expr/evaluator.h"

namespace sluice::jsonpath {

// For a pattern that the query takes from the data. A wrong one matches nothing, as the RFC has it.
// One that is too large for RE2 is an error.
absl::StatusOr<std::unique_ptr<const Prepared>> CompilePattern(absl::string_view pattern,
                                                               const Limits& limits);

// For a pattern that is written in the query. A wrong one is an error too.
absl::StatusOr<std::unique_ptr<const Prepared>> CompileLiteralPattern(absl::string_view pattern);

}  // namespace sluice::jsonpath
