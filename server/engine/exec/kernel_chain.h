#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "codec/chunk.h"
#include "engine/plan/plan.h"
#include "steps/row_batch.h"

namespace sluice {

// The first steps of a pipeline, as far as they have kernels and any lane can run them, and the
// columns that they need of its input. It learns from one lane's batches whether those are worth
// having, and shells too.
class alignas(kCacheLine) KernelChain {
 public:
  // `reads` is what all the steps read of the input.
  KernelChain(std::span<const PlannedStep> steps,
              std::span<const std::unique_ptr<Operator>> operators, const ColumnNumbers& numbers,
              const FieldSet& reads, Evaluator& evaluator, RowBatch::Commit pass_on);

  // How many steps it has.
  size_t size() const { return size_; }
  // What a decoder should give as the cells of shells, and whether those are better than records.
  const FieldSet& wanted() const { return wanted_; }
  bool prefers_shells() const { return prefers_shells_ && rest_ == 0; }

  // Takes up as many records from `first` on as should be a batch, and returns how many. If that is
  // none, `alone` says how many should go through the steps one by one instead.
  size_t Begin(const Decoded& decoded, size_t first, int64_t position, size_t& alone);
  RowBatch& batch() { return batch_; }
  // After it was committed, with so many rows flagged.
  void End(size_t flagged);

 private:
  void ShowLaterReads(const FieldSet& later, const ColumnNumbers& numbers);
  void FillCells(std::span<const Value> records, bool has_shells, Value* cells);

  Evaluator& evaluator_;
  size_t size_ = 0;
  FieldSet wanted_;
  // The ColumnNumbers of its names.
  std::vector<size_t> columns_;
  Arena late_names_;
  RowBatch batch_;
  bool prefers_shells_ = true;
  // How many records are still to go one by one. The first ones retire most probes.
  size_t warm_up_;
  size_t rest_ = 0;
  size_t next_rest_ = 0;
};

}  // namespace sluice
