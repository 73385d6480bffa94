#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/string_view.h"
#include "base/budget.h"
#include "engine/plan/plan.h"

namespace sluice {

// A plan, or else why there is none.
struct Compiled {
  std::shared_ptr<const Plan> plan;
  std::vector<Problem> problems;
};

// Compiles pipelines, and keeps the plans that were used last. Thread-safe.
class PlanCache {
 public:
  PlanCache(const Limits& limits, Quota& memory, script::Pool& scripts)
      : limits_(limits), memory_(memory), scripts_(scripts) {}

  // `origin` is what messages call the text.
  Compiled FromSource(absl::string_view text, absl::string_view origin);
  Compiled FromDefinition(const v1::Pipeline& definition);

 private:
  struct Slot {
    std::string key;
    std::shared_ptr<const Plan> plan;
  };

  template <typename Compile>
  Compiled FindOr(std::string key, Compile compile);

  const Limits& limits_;
  Quota& memory_;
  script::Pool& scripts_;
  std::mutex mutex_;
  std::list<Slot> slots_;  // The most recently used first.
  absl::flat_hash_map<absl::string_view, std::list<Slot>::iterator> index_;
  size_t bytes_ = 0;
};

}  // namespace sluice
