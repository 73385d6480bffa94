#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>

#include "base/budget.h"
#include "base/limits.h"
#include "base/machine.h"
#include "base/worker_pool.h"
#include "engine/catalogue/catalogue.h"
#include "engine/catalogue/plan_cache.h"
#include "engine/catalogue/type_cache.h"
#include "files/folders.h"
#include "script/pool.h"

namespace sluice {

// What all the calls of one server share. Thread-safe.
class Engine {
 public:
  // A large call uses up to `threads`, its own among them.
  Engine(Limits limits, size_t threads)
      : limits_(std::move(limits)),
        memory_(limits_.memory),
        disk_(limits_.spill_limit),
        scripts_(limits_, memory_),
        plans_(limits_, memory_, scripts_),
        types_(memory_),
        threads_(threads),
        workers_(std::max(threads, AvailableCores())) {}

  const Limits& limits() const { return limits_; }
  Quota& memory() { return memory_; }
  Quota& disk() { return disk_; }
  script::Pool& scripts() { return scripts_; }
  PlanCache& plans() { return plans_; }
  TypeCache& types() { return types_; }
  Catalogue& catalogue() { return catalogue_; }
  // Set it up before the first call.
  Folders& folders() { return folders_; }
  // Runs the calls, and the tasks that they share their work with.
  WorkerPool& workers() { return workers_; }
  // How many of its threads one call may use.
  size_t threads() const { return threads_; }

 private:
  const Limits limits_;
  Quota memory_;
  Quota disk_;
  script::Pool scripts_;
  PlanCache plans_;
  TypeCache types_;
  Catalogue catalogue_;
  Folders folders_;
  const size_t threads_;
  WorkerPool workers_;
};

}  // namespace sluice
