// Mistakes in the text of an expression or a path.
#pragma once

#include <cstddef>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "base/problem.h"

namespace sluice {

// `offset` counts bytes in that text. Whoever knows where the text stands turns it into a place.
inline absl::Status FaultAt(size_t offset, std::string message) {
  return Failure({.kind = ProblemKind::kPipeline, .message = std::move(message), .column = offset});
}

inline size_t OffsetOfFault(const absl::Status& fault) { return ProblemOf(fault).column; }

}  // namespace sluice
