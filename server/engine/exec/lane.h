#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "base/cancellation.h"
#include "codec/chunk.h"
#include "engine/exec/counts.h"
#include "engine/exec/kernel_chain.h"
#include "engine/exec/stopwatch.h"
#include "engine/output/outlet.h"
#include "engine/plan/plan.h"
#include "expr/bindings.h"
#include "steps/operators/operator.h"

namespace sluice {

// What the lanes of one execution share. All that it refers to must outlive them.
struct LaneContext {
  // What is read of the records that enter `step`, which may be the one after the last.
  const FieldSet& ReadsFrom(size_t step) const {
    if (step == 0 && steps.data() == plan.steps.data()) return plan.Projection(trace > 0);
    if (step < steps.size()) return steps[step].reads;
    return steps.empty() ? FieldSet::Whole() : steps.back().later_reads;
  }

  const Plan& plan;
  std::span<const PlannedStep> steps;
  std::span<const std::unique_ptr<Operator>> operators;
  const Limits& limits;
  const Cancellation& cancellation;
  const Bindings& bindings;
  // How many of each step's results to keep.
  size_t trace;
};

// The records of one morsel. They point into its chunks.
struct DecodedMorsel {
  Arena arena;
  Decoded decoded;
};

// One thread's way through the steps, with all that it changes on the way. It takes each record as
// far as it goes before the next. Steps are numbered from 0.
//
// A failure that it returns has its step's label and its position in its Problem, but not yet in
// its message.
class Lane {
 public:
  // How many records ahead a step is told of. Enough to overlap the waits for memory.
  static constexpr size_t kPrefetchWindow = 32;

  // Where a morsel's records go.
  struct Route {
    Outlet* outlet;
    // Records that reach this step go to the outlet's main output.
    size_t end;
    // Steps from this one on get no record in this stage, or none in this lane.
    size_t stage_end;
    // Set if the lane runs the ordered steps, and those follow sources.
    Sources* sources = nullptr;
  };

  Lane(const LaneContext& context, size_t number);
  ~Lane();

  Evaluator& evaluator() { return evaluator_; }
  // Comes before the methods that move records.
  void BeginMorsel(uint64_t morsel, const Route& route);

  // Returns the number of records, which RunDecoded() then numbers from `first_position`.
  // `runner` is the lane that will do that, which may be busy on another thread.
  size_t Decode(const Chunks& chunks, const Lane& runner);
  // Takes over what another lane has decoded of so many bytes, in exchange for what it had.
  void Adopt(std::unique_ptr<DecodedMorsel>& morsel, size_t bytes);
  // Takes the last of those to decode into, if it has none.
  void TakeSpare(std::vector<std::unique_ptr<DecodedMorsel>>& spares) {
    if (morsel_ != nullptr || spares.empty()) return;
    morsel_ = std::move(spares.back());
    spares.pop_back();
  }
  absl::Status RunDecoded(int64_t first_position);
  // Whether `value` is the record at hand as it was decoded, and so lives as long as the result of
  // TakeDecoded().
  bool IsDecoded(Value value) const { return value.Is(decoded_record_); }
  std::unique_ptr<DecodedMorsel> TakeDecoded() { return std::move(morsel_); }

  // These call the operator's method of the same name.
  absl::Status Start(size_t step);
  absl::Status Checkpoint(size_t step, std::optional<Nanos> clock);
  // Unless `veto` is OK, the step fails with that in place of any result.
  absl::Status Finish(size_t step, absl::Status veto);
  absl::Status EmitPart(size_t step, size_t part);
  // For `step` and the later ones of the stage.
  absl::Status FlushPending(size_t step);

  // These take up, just before `step`, what another lane's steps did.
  void PrefetchAt(size_t step, std::span<const Value> records);
  absl::Status Resume(size_t step, OutputId output, Record record);
  absl::Status Reject(size_t step, const std::string& label, Record record,
                      const RecordError& error);
  absl::Status RejectInput(const BadRecord& bad, int64_t position);

  bool prefetches(size_t step) const {
    return step < route_.stage_end && context_.steps[step].prefetches;
  }

  // Frees what it keeps only for speed.
  void Shrink();
  void AddCountsTo(Counts& counts);

 private:
  class StepLink;

  // Null if it has no steps, or isn't worth making yet for so many bytes of input.
  KernelChain* ChainFor(size_t bytes);
  absl::Status RunAlone(size_t first, size_t end, int64_t first_position);
  absl::Status RunRecord(Record record);
  absl::Status RunBatch(RowBatch& batch);
  absl::Status PassOn(RowBatch& batch, Rows rows);
  absl::Status Enter(size_t step, Record record);
  absl::Status EmitNamed(size_t next_step, OutputId output, Record record);
  void Prefetch(std::span<const Value> records);
  // Runs `work` on the step's account, and puts the step's name to its failure.
  template <typename Work>
  absl::Status As(size_t step, int64_t position, Work work);
  template <typename Work>
  absl::Status Untimed(Work work);

  const LaneContext context_;
  Evaluator evaluator_;
  std::unique_ptr<KernelChain> chain_;
  std::atomic<bool> prefers_shells_ = true;
  std::vector<StepLink> links_;
  Route route_{};
  std::unique_ptr<DecodedMorsel> morsel_;
  // How many of its bad records have been passed on.
  size_t bad_records_ = 0;
  Value decoded_record_;
  // How many entered the first step.
  uint64_t records_ = 0;
  Stopwatch stopwatch_;
};

}  // namespace sluice
