#pragma once

#include "base/budget.h"
#include "base/cancellation.h"
#include "base/limits.h"

namespace sluice {

// What a store draws on. All of it must outlive the store.
struct Resources {
  const Limits& limits;
  const Cancellation& cancellation;
  Budget& budget;
  Quota& disk;
};

}  // namespace sluice
