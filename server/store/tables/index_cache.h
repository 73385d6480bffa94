#pragma once

#include <condition_variable>
#include <list>
#include <memory>
#include <mutex>

#include "absl/status/statusor.h"
#include "base/budget.h"
#include "base/cancellation.h"
#include "store/tables/table_index.h"

namespace sluice {

// The indexes of one table. Those that nobody uses give way when memory is short. Thread-safe.
//
// If the table is shared between calls, each index is built on a thread of its own, which outlives
// the caller that asked for it. Otherwise a deadline shorter than the build would fail every call.
class IndexCache {
 public:
  IndexCache(const Table& table, bool is_shared);
  ~IndexCache();

  absl::StatusOr<std::shared_ptr<const TableIndex>> Get(const IndexSpec& spec,
                                                        const Cancellation& cancellation);

 private:
  struct Entry;
  using Entries = std::list<std::unique_ptr<Entry>>;

  // Builds the index, or, given a `base`, checks that.
  absl::StatusOr<std::shared_ptr<const TableIndex>> Await(const IndexSpec& spec,
                                                          std::shared_ptr<const TableIndex> base,
                                                          const Cancellation& cancellation);
  void Build(Entry& entry, const TableIndex* base, const Cancellation& cancellation);
  // Drops the finished entries that nobody uses, but for the `kept` most recent.
  void Trim(size_t kept);

  const Table& table_;
  const bool is_shared_;
  std::mutex mutex_;
  std::condition_variable finished_;
  Entries entries_;  // The most recently used first.
  Quota::Cache registration_;
};

}  // namespace sluice
