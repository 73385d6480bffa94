#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "base/budget.h"
#include "base/cancellation.h"
#include "expr/expr.h"
#include "store/key_numbers.h"

namespace sluice {

class Table;

// What AppendKeys() found.
enum class KeyState : uint8_t { kFilled, kBlank, kFailed };

// Appends the key that `parts` give for `record`. It is kBlank if any part is.
KeyState AppendKeys(const ExprList& parts, Value record, Evaluator& evaluator, std::string& key);
// The same without regard to type, case and surrounding space.
KeyState AppendLooseKeys(const ExprList& parts, Value record, Evaluator& evaluator,
                         std::string& key);
// That key, for a message.
std::string DescribeKey(const ExprList& parts, Value record, Evaluator& evaluator);

// Expressions on a table's rows, with the parameters that they read. It holds all that their
// results depend on, so it both identifies an index and is all that building one may use.
struct RowExpressions {
  // Takes from `names` and `values` the parameters that `codes` read.
  static RowExpressions Bind(std::vector<std::string> codes, const std::vector<std::string>& names,
                             std::span<const Value> values);

  bool operator==(const RowExpressions&) const = default;

  std::vector<std::string> codes;
  std::vector<std::string> param_names;
  std::vector<std::string> param_json;
};

struct IndexSpec {
  bool operator==(const IndexSpec&) const = default;

  RowExpressions key;
  // If it has a code, rows with one key must agree in that.
  RowExpressions agreed;
  // It has loose keys, and only the table's first rows: enough to explain a near miss.
  bool is_loose = false;
};

// A table's rows by key, less those with blank keys. Immutable once built.
class TableIndex {
 public:
  static absl::StatusOr<std::shared_ptr<const TableIndex>> Build(const Table& table,
                                                                 const IndexSpec& spec,
                                                                 const Cancellation& cancellation);

  explicit TableIndex(Quota& memory) : budget_(memory, SIZE_MAX), charge_(budget_) {}

  // The numbers of the rows with that key, in order.
  std::span<const uint32_t> Find(absl::string_view key) const {
    const std::optional<size_t> number = keys_.Find(key);
    return number ? RowsOf(*number) : std::span<const uint32_t>();
  }

  // The number of distinct keys.
  size_t size() const { return keys_.size(); }
  bool is_unique() const { return rows_.size() == size(); }

  // Fails if rows with one key differ in `spec.agreed`.
  absl::Status CheckAgreement(const Table& table, const IndexSpec& spec,
                              const Cancellation& cancellation) const;

 private:
  std::span<const uint32_t> RowsOf(size_t number) const {
    if (is_unique()) return {&rows_[number], 1};
    return {rows_.data() + starts_[number], rows_.data() + starts_[number + 1]};
  }

  Budget budget_;
  Charge charge_;
  KeyNumbers keys_;
  std::vector<uint32_t> starts_;
  std::vector<uint32_t> rows_;
};

}  // namespace sluice
