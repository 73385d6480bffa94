#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "expr/evaluator.h"
#include "expr/expr.h"
#include "store/key_numbers.h"
#include "store/record_store.h"
#include "store/resources.h"

namespace sluice {

// What AppendKeys() found.
enum class KeyState : uint8_t { kFilled, kBlank, kFailed };

// Appends the key that `parts` give for `record`. It is kBlank if any part is.
KeyState AppendKeys(const ExprList& parts, Value record, Evaluator& evaluator, std::string& key);

// A table's rows by key. Immutable.
class TableIndex {
 public:
  // The numbers of the rows with that key, in order.
  std::span<const uint32_t> Find(absl::string_view key) const {
    const std::optional<size_t> number = keys_.Find(key);
    return number ? RowsOf(*number) : std::span<const uint32_t>();
  }

  // The number of distinct keys, and the rows of each.
  size_t size() const { return keys_.size(); }
  std::span<const uint32_t> RowsOf(size_t number) const {
    if (rows_.size() == size()) return {&rows_[number], 1};
    return {rows_.data() + starts_[number], rows_.data() + starts_[number + 1]};
  }

 private:
  friend class Table;

  size_t bytes() const {
    return keys_.bytes() + (starts_.capacity() + rows_.capacity()) * sizeof(uint32_t);
  }

  KeyNumbers keys_;
  std::vector<uint32_t> starts_;
  std::vector<uint32_t> rows_;
};

struct IndexRecipe {
  // Must determine all the rest.
  std::string identity;
  // Appends a row's key, or fails the evaluator.
  std::function<KeyState(Value row, std::string& key)> key_of;
  // If set, may refuse the finished index.
  std::function<absl::Status(const TableIndex&)> validate;
  size_t max_rows = SIZE_MAX;
};

// A named list of records. Once sealed, it is thread-safe, and calls may share it.
class Table {
 public:
  Table(std::string name, const Resources& resources)
      : name_(std::move(name)), budget_(resources.budget), rows_(resources), charge_(budget_) {}

  const std::string& name() const { return name_; }
  size_t size() const { return rows_.size(); }

  absl::Status Add(absl::string_view json) { return rows_.Add(json); }
  absl::Status Seal() { return rows_.Seal(); }

  absl::StatusOr<absl::string_view> RowJson(size_t index, Arena& arena) const {
    return rows_.Read(index, arena);
  }
  // The row numbered `index`, in the evaluator's arena. It aborts if the disk fails.
  Value Row(size_t index, Evaluator& evaluator) const;

  // Builds an index, or finds the one with that identity. Rows with blank keys are left out.
  absl::StatusOr<std::shared_ptr<const TableIndex>> Index(const IndexRecipe& recipe,
                                                          Evaluator& evaluator) const;

  // The failure for the evaluator's error on a row.
  absl::Status FailureOnRow(size_t index, const Evaluator& evaluator) const;

 private:
  absl::Status Build(const IndexRecipe& recipe, Evaluator& evaluator, TableIndex& index) const;
  size_t IndexBytes() const;

  const std::string name_;
  Budget& budget_;
  RecordStore rows_;

  mutable std::mutex mutex_;
  mutable Charge charge_;
  // The most recently used first.
  mutable std::list<std::pair<std::string, std::shared_ptr<const TableIndex>>> indexes_;
};

}  // namespace sluice
