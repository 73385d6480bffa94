#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "expr/evaluator.h"
#include "store/record_store.h"
#include "store/resources.h"
#include "store/tables/index_cache.h"

namespace sluice {

// A named list of records. Once sealed, it is thread-safe.
class Table {
 public:
  // Reads rows in ascending order, with fewer reads of the disk than Row(). It is for one thread,
  // and must not outlive its table.
  class Cursor {
   public:
    explicit Cursor(const Table& table) : rows_(table.rows_) {}

    // As Table::Row().
    Value Row(size_t index, Evaluator& evaluator, const FieldSet& reads = FieldSet::Whole());

   private:
    const RecordStore& rows_;
    RecordStore::ReadAhead ahead_;
  };

  // It `is_shared` if it outlives the calls that use it.
  Table(std::string name, const Resources& resources, bool is_shared = false)
      : name_(std::move(name)),
        resources_(resources),
        rows_(resources),
        indexes_(*this, is_shared) {}

  const std::string& name() const { return name_; }
  size_t size() const { return rows_.size(); }
  const Resources& resources() const { return resources_; }
  Quota& memory() const { return resources_.budget.memory(); }

  // Takes what PackDecoded() wrote, or Pack() of JSON.
  absl::Status Add(absl::string_view packed) { return rows_.Add(packed); }
  absl::Status AddAll(absl::string_view packed, std::span<const size_t> ends) {
    return rows_.AddAll(packed, ends);
  }
  absl::Status Seal() { return rows_.Seal(); }

  const RecordStore& rows() const { return rows_; }
  // The row numbered `index`, in the evaluator's arena. It aborts if the disk fails. What is
  // outside `reads` may be deferred.
  Value Row(size_t index, Evaluator& evaluator, const FieldSet& reads = FieldSet::Whole()) const;

  // Builds the index, unless it is at hand.
  absl::StatusOr<std::shared_ptr<const TableIndex>> Index(const IndexSpec& spec,
                                                          const Cancellation& cancellation) const {
    return indexes_.Get(spec, cancellation);
  }

  // The failure for the evaluator's error on a row.
  absl::Status FailureOnRow(size_t index, const Evaluator& evaluator) const;

 private:
  const std::string name_;
  const Resources resources_;
  RecordStore rows_;
  mutable IndexCache indexes_;
};

}  // namespace sluice
