// Finding a record's rows in a table, for `join` and `lookup`.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "absl/status/status.h"
#include "steps/step_builder.h"
#include "store/row_keys.h"

namespace sluice {

struct MatchSettings {
  // Rows with one key must agree in the expression `agreed`, unless that is empty.
  MatchSettings(const std::string& table, const Strings& key, const Strings& table_key,
                const std::string& agreed, StepBuilder& builder);

  std::string table;
  ExprList key;
  ExprList table_key;
  StepTraits::Index index;
  // For a table none of whose rows has a key.
  size_t probe;
};

class Matcher {
 public:
  Matcher(const MatchSettings& settings, const StepContext& context)
      : settings_(settings),
        cancellation_(context.resources.cancellation),
        table_(*context.tables.find(settings.table)->second) {}

  const Table& table() const { return table_; }

  // Indexes the table.
  absl::Status Start(Output& out);

  // Appends the numbers of the rows with the record's key. False if the evaluator failed.
  bool Match(Record input, Output& out, TableIndex::Rows& rows) const;
  // As in RecordStep.
  void Prefetch(std::span<const Value> records, Output& out) const;

  // For a record without a match: what a row's key differs from its own in, such as "case", or "".
  std::string NearMiss(Record input, Output& out) const;
  void WarnOfNearMiss(Record input, Output& out) const;
  // The record's key and the first row's, to follow a sentence.
  std::string ShowBothSides(Record input, Output& out) const;

 private:
  const MatchSettings& settings_;
  const Cancellation& cancellation_;
  const Table& table_;
  std::shared_ptr<const TableIndex> index_;
  // Some of the rows, by their keys without regard to type, case and surrounding space.
  std::shared_ptr<const TableIndex> loose_;
};

}  // namespace sluice
