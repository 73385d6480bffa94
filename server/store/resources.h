#pragma once

#include "base/budget.h"
#include "base/cancellation.h"
#include "base/limits.h"
#include "base/parallel.h"

namespace sluice {

// What a store draws on. All that it refers to must outlive the store.
struct Resources {
  const Limits& limits;
  const Cancellation& cancellation;
  // The store charges it, whichever is current.
  Budget budget;
  Quota& disk;
  Parallel parallel;
};

}  // namespace sluice
