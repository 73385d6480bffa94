#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "expr/expr.h"
#include "expr/field_columns.h"
#include "expr/path.h"
#include "record/column.h"
#include "steps/output.h"

namespace sluice {

// A top-level field, as a kernel reads or writes it.
struct FieldColumn {
  FieldColumn(Value name, ColumnNumbers& numbers, Arena& arena);

  Path path;
  size_t number;
  absl::string_view json_prefix;
};

// Consecutive records on their way through some steps together, each field that those touch being
// a column.
//
// The steps first *rehearse* the batch, without any lasting effect. They *flag* each row that needs
// more than their kernels can do, such as one that fails. The rows are then *committed* in order: a
// run of unflagged ones at once, and a flagged one by taking its record through the steps by
// itself.
class RowBatch {
 public:
  // What a step has left to do, for a run of the rows that it kept.
  using Commit = std::function<absl::Status(Rows)>;

  // Where a row leaves the steps other than by being dropped.
  struct Exit {
    Row row;
    // kNone if it is flagged.
    OutputId output;
    // The step's place in the batch's chain.
    uint32_t step;
  };

  // The steps' reads are `reads`, as far as those are of the input. `pass_on` takes the results of
  // the last step that has rehearsed it.
  RowBatch(Evaluator& evaluator, const FieldSet& reads, size_t columns, Commit pass_on);

  // For the engine. `records` are objects, shells if it `has_shells`, or errors. The columns of the
  // input must then be bound.
  void Begin(std::span<const Value> records, bool has_shells, int64_t first_position);
  void Bind(size_t column, Column values) { columns_.fields[column] = {values}; }
  // Has RecordsToStore() make each shell show that field, for the steps that will read it back.
  void Show(Value name, size_t column) { shown_.emplace_back(name, column); }
  void AddLateColumn(size_t step, FieldColumn field);
  bool has_only_shells() const { return has_only_shells_; }
  FieldColumns& columns() { return columns_; }
  void set_step(uint32_t step) { step_ = step; }
  std::vector<Exit>& exits() { return exits_; }
  // How many rows were dropped since the last call, and what became of them.
  std::pair<size_t, Fate> TakeDropped() { return {std::exchange(dropped_, 0), fate_}; }
  // How many records have had to be decoded beyond their columns, or would have as shells.
  size_t wholes() const { return wholes_; }

  Evaluator& evaluator() const { return evaluator_; }
  // Those that are left.
  Rows rows() const { return rows_; }
  int64_t PositionOf(Row row) const { return first_position_ + row; }
  Column operator[](const FieldColumn& field) const { return columns_.fields[field.number].values; }
  // Of the step at hand: see Operator::late_fields().
  std::span<const FieldColumn> late_columns() const {
    return step_ < late_columns_.size() ? std::span(late_columns_[step_])
                                        : std::span<const FieldColumn>();
  }

  // These two leave fewer rows.
  template <typename IsOdd>
  void FlagWhere(IsOdd is_odd) {
    bool has_any = false;
    for (const Row row : rows_) has_any |= is_odd(row);
    if (!has_any) [[likely]]
      return;
    Narrow([&](Row row) {
      if (is_odd(row)) exits_.push_back({row, OutputId::kNone, step_});
      return !is_odd(row);
    });
  }
  // `output` may be none.
  template <typename IsDropped>
  void DropWhere(IsDropped is_dropped, Fate fate, OutputId output = OutputId::kNone) {
    // Only the general path can send a record as it is halfway.
    if (output != OutputId::kNone && is_changed()) return FlagWhere(is_dropped);
    const size_t before = rows_.size();
    if (output == OutputId::kNone) {
      Narrow([&](Row row) { return !is_dropped(row); });
    } else {
      Narrow([&](Row row) {
        if (is_dropped(row)) exits_.push_back({row, output, step_});
        return !is_dropped(row);
      });
    }
    dropped_ += before - rows_.size();
    fate_ = fate;
  }

  // Each of these gives the column, having flagged the rows in which it failed.
  Column Checked(Column values);
  Column Test(const Expr& condition) { return Checked(condition.TestAll(rows_, evaluator_)); }
  Column Eval(const Expr& expr) { return Checked(expr.EvalAll(rows_, evaluator_)); }
  // For `compute(row)`, which may evaluate expressions on a missing record.
  template <typename Compute>
  Column ForEach(Compute compute) {
    return Checked(ForEachRow(rows_, evaluator_, [&](Row row) {
      return evaluator_.OnRow(row, [&] { return compute(row); });
    }));
  }

  // As Path::Write(). `values` must not be binary.
  void Write(const FieldColumn& field, Column values);
  // For an ordered step, which computes the values as it commits the rows, and passes those on
  // itself. A row whose value doesn't `Fit()` must go on as a record instead.
  Value* WriteLater(const FieldColumn& field);
  bool Fits(Value value) const;
  absl::Status PassOn(Rows rows) { return rows.empty() ? absl::OkStatus() : pass_on_(rows); }
  // Makes each record a new one that has only those fields, less any that are missing.
  void Replace(std::span<const FieldColumn> fields, std::span<const Column> values);

  // The records as they are now.
  RecordColumns records() const { return {is_new_ ? nullptr : originals_.data(), written_}; }
  // The same as values, which are good only for being stored or written. They last with the batch.
  Column RecordsToStore();
  // These two may be used while it is committed. One record as it is now, in the arena. Unless it
  // `is_read`, it is as in RecordsToStore().
  Value RecordAt(Row row, bool is_read);
  // One as it came, for the general path.
  Value OriginalAt(Row row);
  Value UnreadOriginalAt(Row row) const { return originals_[row]; }

 private:
  bool IsShell(Value record) const { return has_shells_ && record.is_shell(); }
  Value WithShownFields(Row row) const;
  bool is_changed() const { return is_new_ || !written_.empty(); }
  bool IsUnfit(Value value, size_t most_bytes) const;
  // How long the field's value may be.
  size_t TakeRoom(const FieldColumn& field);
  void FlagUnfit(Column values, size_t most_bytes);
  void NoteWritten(const FieldColumn& field, Column values);

  template <typename IsKept>
  void Narrow(IsKept is_kept) {
    rows_ = RowsWhere(rows_, evaluator_.arena(), is_kept);
    columns_.left = rows_.size();
  }

  Evaluator& evaluator_;
  const FieldSet& reads_;
  const Commit pass_on_;
  FieldColumns columns_;
  std::vector<Row> all_rows_;
  std::vector<std::pair<Value, size_t>> shown_;
  std::vector<std::vector<FieldColumn>> late_columns_;

  std::span<const Value> originals_;
  bool has_shells_ = false;
  bool has_only_shells_ = false;
  int64_t first_position_ = 0;
  Rows rows_;
  bool is_new_ = false;
  std::vector<WrittenField> written_;
  std::vector<const Path*> written_paths_;
  // If the records are new: how many of the first `written_` they were made with.
  size_t first_fields_ = 0;
  // How much the fields that are still to be written may take of a record, in all.
  size_t room_ = 0;
  size_t room_for_later_ = 0;

  uint32_t step_ = 0;
  std::vector<Exit> exits_;
  size_t dropped_ = 0;
  Fate fate_ = Fate::kFiltered;
  size_t wholes_ = 0;
};

}  // namespace sluice
