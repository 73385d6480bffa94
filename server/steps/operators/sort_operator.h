#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "expr/expr.h"
#include "record/key.h"
#include "steps/operators/operator.h"

namespace sluice {

struct SortKey {
  ExprPtr expr;
  KeyOrder order;
  // A NumericTextProbe(), if text is in the plain order.
  std::optional<size_t> probe;
};

// Each lane sorts what it has seen. The parts of the result are ranges of keys, each merged from
// all lanes. `keys` must outlive it.
std::unique_ptr<Operator> NewSortOperator(std::span<const SortKey> keys,
                                          const StepContext& context);

}  // namespace sluice
