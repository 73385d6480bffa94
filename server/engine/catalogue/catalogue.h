#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "codec/messages/type_set.h"
#include "engine/catalogue/server_table.h"
#include "engine/plan/plan.h"
#include "store/tables/table.h"

namespace sluice {

template <typename T>
struct Versioned {
  std::shared_ptr<const T> value;
  std::string version;
};

// The pipelines and tables that a server has by name, at one moment. Immutable once published.
struct Snapshot {
  std::map<std::string, Versioned<Plan>> pipelines;
  std::map<std::string, Versioned<ServerTable>> tables;
  // The server's own protobuf types. Null if it has none.
  std::shared_ptr<const TypeSet> types;
  // What the pipelines need of the tables, which holding keeps in the tables' caches.
  std::vector<std::shared_ptr<const Table>> readings;
  std::vector<std::shared_ptr<const TableIndex>> indexes;
};

// Thread-safe.
class Catalogue {
 public:
  std::shared_ptr<const Snapshot> Current() const {
    const std::lock_guard lock(mutex_);
    return current_;
  }

  void Publish(Snapshot snapshot) {
    auto next = std::make_shared<const Snapshot>(std::move(snapshot));
    const std::lock_guard lock(mutex_);
    current_.swap(next);
  }

 private:
  mutable std::mutex mutex_;
  std::shared_ptr<const Snapshot> current_ = std::make_shared<const Snapshot>();
};

}  // namespace sluice
