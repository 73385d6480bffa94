// Finding a record's rows in a table, for `join`, `lookup` and `diff`.
#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "steps/step_builder.h"
#include "store/row_keys.h"

namespace sluice {

// What a step's message says of matching. These must be its own fields, as for a StepBuilder.
struct MatchFields {
  const std::string& table;
  const Strings& key;
  // Null if the step has no such field, or it isn't set.
  const Strings* table_key = nullptr;
  const v1::AsOf* as_of = nullptr;
  // Rows with one key must agree in this expression, unless it is empty or there are times.
  std::string agreed;
};

// Follows the keys and times of both sides, and returns the shape of the table's rows.
Shape FollowMatch(const MatchFields& fields, Flow& flow);

struct MatchSettings {
  MatchSettings(const MatchFields& fields, StepBuilder& builder);

  std::string table;
  ExprList key;
  ExprList table_key;
  // Null without `as_of`.
  ExprPtr time;
  ExprPtr table_time;
  StepTraits::Index index;
  // For a table none of whose rows has a key: the words for that, and their probe.
  std::string lack;
  size_t probe;
};

class Matcher {
 public:
  Matcher(const MatchSettings& settings, const StepContext& context)
      : settings_(settings),
        cancellation_(context.resources.cancellation),
        latest_(context.tables.find(settings.table)->second),
        table_(latest_) {}

  const Table& table() const { return *table_; }

  // Takes up the table as it is now, and indexes it.
  absl::Status Start(Output& out);
  // After that, fails if a row's key is blank or repeated.
  absl::Status RequireOneRowForEachKey(Output& out) const;

  // Appends the numbers of the rows that the record matches. False if the evaluator failed.
  bool Match(Record input, Output& out, TableIndex::Rows& rows) const;
  // Its kernel, for a step that wants one row at most. The column has that row's number in binary
  // form, or is missing. It flags the records with several, and those that nearly match.
  Column MatchAll(RowBatch& batch, Output& out) const;
  // Appends the record's key, and sets `index` to the one in which to find it. Where one side has a
  // number and the other a cell, that is read as a number.
  KeyState ReadKey(Record input, Evaluator& evaluator, Buffer& key, const TableIndex*& index) const;
  // Whether any row has the record's key, at whatever time.
  bool HasKeyOf(Record input, Output& out) const;
  // If no row has what is matched on: "; set `table_key`…" or another guess at why. Else "".
  const std::string& hint_for_table() const { return hint_for_table_; }
  // As in Operator.
  void Prefetch(std::span<const Value> records, Output& out) const;

  // For a record without a match: what a row's key differs from its own in, such as "case", or "".
  std::string NearMiss(Record input, Output& out) const;
  void WarnOfNearMiss(Record input, Output& out) const;
  // Its key, and its time if there is one.
  std::string DescribeRecord(Record input, Output& out) const;
  // That and the same for the first row, to follow a sentence.
  std::string ShowBothSides(Record input, Output& out) const;

 private:
  // The index in which the cells of those parts are numbers. Null if the evaluator aborted.
  const TableIndex* NumericIndex(uint64_t parts, Evaluator& evaluator) const;

  const MatchSettings& settings_;
  const Cancellation& cancellation_;
  const std::shared_ptr<const Table>& latest_;
  std::shared_ptr<const Table> table_;
  std::shared_ptr<const TableIndex> index_;
  // Some of the rows, by their keys without regard to type, case and surrounding space.
  std::shared_ptr<const TableIndex> loose_;
  std::string hint_for_table_;
  // Those that NumericIndex() has given. Only the records tell which are needed.
  using NumericIndexes = std::map<uint64_t, std::shared_ptr<const TableIndex>>;
  mutable std::mutex mutex_;
  mutable NumericIndexes numeric_;
  mutable std::atomic<const NumericIndexes::value_type*> last_numeric_ = nullptr;
};

}  // namespace sluice
