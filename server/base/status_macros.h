#pragma once

#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

// Returns from the enclosing function if `expression`, an absl::Status, is not OK.
#define RETURN_IF_ERROR(expression)                                     \
  do {                                                                  \
    if (absl::Status macro_status = (expression); !macro_status.ok()) { \
      return macro_status;                                              \
    }                                                                   \
  } while (false)

// Assigns the value of `expression`, an absl::StatusOr, to `target` (which may be a declaration),
// or returns its status from the enclosing function.
#define ASSIGN_OR_RETURN(target, expression) \
  SLUICE_ASSIGN_OR_RETURN(SLUICE_CONCAT(macro_result_, __LINE__), target, expression)

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are declarations.
#define SLUICE_ASSIGN_OR_RETURN(result, target, expression) \
  auto result = (expression);                               \
  if (!result.ok()) return std::move(result).status();      \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)
#define SLUICE_CONCAT(a, b) SLUICE_CONCAT_TOKENS(a, b)
#define SLUICE_CONCAT_TOKENS(a, b) a##b
