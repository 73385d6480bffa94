#pragma once

#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "steps/step_builder.h"

namespace sluice {

// Puts a table's row into a record, for `join` and `stack`. Immutable.
class RowMerger {
 public:
  RowMerger(std::string table, const std::string& into, v1::OnClash on_clash, StepBuilder& builder);

  const std::optional<Path>& into() const { return into_; }

  // It leaves out the row's fields with the names `left_out`, unless there is an `into`. Fails on a
  // clash.
  Value Merge(Value record, Value row, Evaluator& evaluator,
              std::span<const Value> left_out = {}) const;

  // Its kernel, if there is no `into`, for tables whose rows all have the same few fields.
  struct UsualRow {
    // The names of those, and whether each is left out.
    std::vector<std::pair<std::string, bool>> fields;
    // The others, as results name them: the step's late_fields().
    std::vector<std::string> written;
  };
  // It is empty if that row won't do as a model.
  UsualRow UsualRowLike(Value row, std::span<const Value> left_out) const;
  // `rows` is missing where a record gets none. It flags the other kinds of row, and all clashes.
  static void MergeAll(const UsualRow& usual, Column rows, RowBatch& batch);

  // Warns of the unknown fields that `merged` lacks: a row that is spread out is no message
  // anymore.
  void WarnOfLoss(Record record, Value row, Value merged, Output& out) const {
    if (row.has_unknown_fields() && !into_ && !merged.failed())
      WarnOfUnknownFields(record, row, merged, out);
  }

 private:
  std::string NameInResults(Value name) const;
  void WarnOfUnknownFields(Record record, Value row, Value merged, Output& out) const;

  std::string table_;
  std::optional<Path> into_;
  v1::OnClash on_clash_;
};

// What a RowMerger with those settings makes of the flow's record and a `row`, either of which may
// be absent from some results.
void FollowMerge(const std::string& table, const std::string& into, v1::OnClash on_clash,
                 const Shape& row, bool always_has_record, bool always_has_row, Flow& flow);

}  // namespace sluice
