#pragma once

#include <memory>

#include "steps/operators/operator.h"

namespace sluice {

// Runs two operators that gather as one step. The results of `first` are the input of `second`,
// which must account for all the records that `first` didn't reject.
std::unique_ptr<Operator> NewChainedOperator(std::unique_ptr<Operator> first,
                                             std::unique_ptr<Operator> second,
                                             const StepContext& context);

}  // namespace sluice
