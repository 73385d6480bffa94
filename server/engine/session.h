#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "base/cancellation.h"
#include "codec/batch.h"
#include "engine/call_tables.h"
#include "engine/engine.h"
#include "engine/execution.h"
#include "engine/job.h"
#include "engine/shard.h"
#include "sluice/v1/call.pb.h"

namespace sluice {

// One call: a job, its tables, and its data sets one after another. It knows no transport. Used by
// one thread at a time; after a failure it can only be asked to SendAll() and destroyed.
class Session {
 public:
  // Blocks while the caller isn't reading.
  using Sender = std::function<absl::Status(Batch)>;

  Session(Engine& engine, const Cancellation& cancellation, Sender send);
  ~Session();

  // Must come first.
  absl::Status Start(v1::Job job);

  // Settles the encoding of the results, unless that is done. Add() does it too.
  void DefaultToEncodingOf(const Batch& batch);

  // Takes part of a table, or queues part of the main input.
  absl::Status Add(const Batch& batch);

  // Whether any input is queued, and whether so much that no more should be added.
  bool has_work() const;
  bool has_enough_work() const;
  // Runs some of it.
  absl::Status Advance();
  // Runs all of it, sends every result that it has, and frees what it needs only while it runs.
  absl::Status Settle();
  // Sends the results that are ready.
  absl::Status SendAll();

  // Ends the data set, and sends its results.
  absl::StatusOr<v1::Report> Flush();

 private:
  struct DataSet;

  Resources resources() const;
  Execution::Context ContextFor(std::span<const PlannedStep> steps, Findings& findings);
  // Runs `work` on the working budget.
  template <typename Work>
  auto Guarded(Work work);
  // For what an Execution returns.
  absl::Status Explained(const absl::Status& status) const;

  // Binds the job to the catalogue as it is now, unless the data set has begun.
  absl::Status Bind();
  // Between data sets, lets the server's tables go, so that an idle stream keeps no old version.
  void ReleaseSnapshot();
  absl::Status AddTable(const Batch& batch);
  absl::Status AddInput(const Batch& batch);
  absl::Status Queue(Chunks chunks);
  absl::Status OpenDataSet();
  absl::Status Derive(const PlannedTable& planned, v1::TableReport& report);
  absl::Status FinishDataSet();

  Engine& engine_;
  const Cancellation& cancellation_;
  const Sender send_;
  // For what steps and tables hold between records, which --call-memory bounds, and for the rest.
  const Budget state_budget_;
  const Budget working_budget_;
  v1::Job request_;
  std::optional<BoundJob> job_;
  v1::Encoding encoding_ = v1::ENCODING_UNSPECIFIED;
  bool has_flushed_ = false;

  std::optional<Shard> shard_;
  CallTables sent_;
  // Those that the steps use. They are out of date unless the pipeline's own have been derived.
  Tables tables_;
  bool derived_ = false;
  // What the steps that derived the tables found.
  Findings table_findings_;
  std::unique_ptr<DataSet> data_set_;
};

}  // namespace sluice
