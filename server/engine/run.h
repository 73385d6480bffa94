#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "engine/chunk_queue.h"
#include "engine/engine.h"
#include "engine/lane.h"
#include "engine/results.h"
#include "sluice/v1/report.pb.h"

namespace sluice {

using StepReports = google::protobuf::RepeatedPtrField<v1::StepReport>;

// What the runs of one data set share. All of it must outlive them.
struct RunContext {
  Engine& engine;
  const Plan& plan;
  const Cancellation& cancellation;
  std::span<const Value> params;
  Budget& budget;
  const Tables& tables;
  Results& results;
  Findings& findings;
  size_t trace;
  // Null unless the job has one.
  Shard* shard;
};

// One input going through one list of steps: the main input, or a table that is being derived.
// After a failure it can only be destroyed.
class Run final : private Outlet {
 public:
  // Results go to `table` if there is one.
  Run(const RunContext& context, std::span<const PlannedStep> planned, Table* table = nullptr);

  absl::Status Start();

  // Queues the next part of the input.
  absl::Status Add(Chunks chunks) { return Explained(queue_.Add(std::move(chunks))); }
  const ChunkQueue& queue() const { return queue_; }
  // Runs the first queued chunk.
  absl::Status Advance() { return Explained(queue_.RunFirst(lane_, *this)); }
  // Runs the next record at once. The queue must be empty.
  absl::Status AddJson(absl::string_view json) { return Explained(lane_.RunJson(json)); }
  // Has the steps emit what they put off.
  absl::Status CatchUp() { return Explained(CatchUpFrom(0)); }

  // Ends the input. Adds an entry for each step to `steps`, and their warnings to `report`.
  absl::Status Finish(StepReports& steps, v1::Report& report);

  int64_t records() const { return records_; }
  Evaluator& evaluator() { return lane_.evaluator(); }

 private:
  absl::Status OnResult(Row row) override;
  absl::Status OnResultJson(absl::string_view json, int64_t position) override;
  absl::Status OnNamed(size_t step, OutputId output, Row row) override;
  absl::Status OnHeld(size_t step, const Entry& entry) override {
    return lane_.Gather(step, entry);
  }
  absl::Status OnRejected(size_t step, Row row, absl::string_view cause) override;
  absl::Status OnBadRecord(const BadRecord& bad, int64_t position) override;

  void OnStandAt(int64_t position) override;

  // Null for a table's run, which is whole in every shard.
  Shard* shard() const { return table_ == nullptr ? context_.shard : nullptr; }
  std::vector<std::unique_ptr<Step>> NewSteps();
  Course course() const;
  absl::Status CatchUpFrom(size_t step);
  // Puts a failure's step and position into its message.
  absl::Status Explained(absl::Status status);

  RunContext context_;
  std::span<const PlannedStep> planned_;
  Table* table_;
  script::Pool::Reservation workers_;
  std::deque<Budget> budgets_;
  std::vector<std::unique_ptr<Step>> steps_;
  Lane lane_;
  ChunkQueue queue_;
  int64_t records_ = 0;
};

}  // namespace sluice
