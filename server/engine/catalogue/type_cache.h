#pragma once

#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <string>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/budget.h"
#include "codec/messages/type_set.h"

namespace sluice {

// Builds the types of descriptor sets, and keeps those that were used last. Thread-safe.
class TypeCache {
 public:
  explicit TypeCache(Quota& memory) : memory_(memory), giving_way_(memory, [this] { Trim(0); }) {}

  // As TypeSet::Build(). The result counts toward the server's memory for as long as it lives.
  absl::StatusOr<std::shared_ptr<const TypeSet>> Get(absl::string_view descriptors);

 private:
  struct Slot {
    std::string descriptors;
    std::shared_ptr<const TypeSet> types;
  };

  void Trim(size_t bytes);

  Quota& memory_;
  std::mutex mutex_;
  std::list<Slot> slots_;  // The most recently used first.
  absl::flat_hash_map<absl::string_view, std::list<Slot>::iterator> index_;
  size_t bytes_ = 0;
  Quota::Cache giving_way_;
};

}  // namespace sluice
