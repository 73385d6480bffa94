#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "base/budget.h"
#include "base/cancellation.h"
#include "expr/expr.h"
#include "expr/row_expressions.h"
#include "store/key_map.h"
#include "store/record_store.h"
#include "store/row_keys.h"
#include "store/tables/timelines.h"

namespace sluice {

class Table;

struct IndexSpec {
  bool operator==(const IndexSpec&) const = default;

  RowExpressions key;
  // If it has a code, rows with one key must agree in that.
  RowExpressions agreed;
  // If it has a code, a key's rows are found by that time.
  RowExpressions time;
  // It has loose keys, and only the table's first rows: enough to explain a near miss.
  bool is_loose = false;
  // As for AppendKeysToMatch().
  uint64_t numeric_parts = 0;
};

// A table's rows by key, less those with blank keys. Immutable once built.
class TableIndex {
 public:
  static absl::StatusOr<std::shared_ptr<const TableIndex>> Build(const Table& table,
                                                                 const IndexSpec& spec,
                                                                 const Cancellation& cancellation);

  using Rows = absl::InlinedVector<uint32_t, 8, ChargedAllocator<uint32_t>>;

  // Appends the numbers of the rows with that key, in order.
  void Find(absl::string_view key, Rows& rows) const { Find(KeyMap::Key(key), rows); }
  void Find(const KeyMap::Key& wanted, Rows& rows) const {
    const uint32_t* first = PartitionOf(wanted.short_hash()).Find(wanted);
    if (first == nullptr) return;
    uint32_t link = *first;
    for (; (link & kHasNext) != 0; link = next_[rows.back()]) rows.push_back(link & ~kHasNext);
    rows.push_back(link);
  }

  // In its place, for an index with times, which leaves out the rows whose time is blank: appends
  // the key's latest row that is not after `time`. False if the forms of those times clash.
  bool FindAsOf(absl::string_view key, TimeKey time, Rows& rows) const;

  bool Has(absl::string_view key) const {
    const KeyMap::Key wanted(key);
    return PartitionOf(wanted.short_hash()).Find(wanted) != nullptr;
  }

  // Whether look-ups wait for memory. If so, this starts to fetch what they will read for keys with
  // those hashes, and their first rows.
  bool is_large() const { return partitions_.size() > 1; }
  void Prefetch(std::span<uint32_t> short_hashes, const RecordStore& rows) const;

  const KeyKinds& kinds() const { return kinds_; }
  size_t keys() const { return keys_; }
  bool empty() const { return keys_ == 0; }
  bool is_unique() const { return next_.empty(); }

  // Fails if rows with one key differ in `spec.agreed`.
  absl::Status CheckAgreement(const Table& table, const IndexSpec& spec,
                              const Cancellation& cancellation) const;

 private:
  class Builder;

  // A link is a row's number, with this bit if `next_` has a later row with its key.
  static constexpr uint32_t kHasNext = uint32_t{1} << 31;

  static size_t NumberOfPartition(uint32_t short_hash, size_t partitions) {
    return short_hash >> 24 & (partitions - 1);
  }
  const KeyMap& PartitionOf(uint32_t short_hash) const {
    return partitions_[NumberOfPartition(short_hash, partitions_.size())];
  }

  // Each key's link to its first row or, with times, its number in the partition's timelines.
  std::vector<KeyMap> partitions_;
  Vector<uint32_t> next_;
  std::vector<Timelines> timelines_;
  size_t keys_ = 0;
  KeyKinds kinds_;
};

}  // namespace sluice
