#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "base/cancellation.h"
#include "codec/batch.h"
#include "engine/catalogue/engine.h"
#include "engine/catalogue/job.h"
#include "engine/exec/execution.h"
#include "engine/exec/report.h"
#include "engine/output/output_files.h"
#include "engine/session/call_tables.h"
#include "engine/shard/shard.h"
#include "files/packer.h"
#include "sluice/v1/call.pb.h"
#include "state/saved_state.h"
#include "steps/log_tail.h"

namespace sluice {

// One call: a job, its tables, and its data sets one after another. It knows no transport. Used by
// one thread at a time; after a failure it can only be asked for the Earliest() one, to
// SendAll() and for WithTraceAndLogs(), and be destroyed.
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

  // Takes part of a table, or queues part of the main input. Either may be a whole file.
  absl::Status Add(const Batch& batch);

  // Takes part of the saved state that the next data set goes on from.
  absl::Status AddState(absl::string_view part);

  bool has_output_files() const { return !files_.empty(); }
  // How far the main input's file has been read, if it is reading one.
  std::optional<uint64_t> file_offset() const {
    return reading_ == nullptr ? std::nullopt : std::optional(reading_->offset);
  }

  // Whether any input is queued, and whether so much that no more should be added.
  bool has_work() const;
  bool has_enough_work() const;
  // Runs some of it.
  absl::Status Advance();
  // Runs all of it, sends every result that it has, and frees what it needs only while it runs.
  absl::Status Settle();
  // Sends the results that are ready.
  absl::Status SendAll();

  // What to report in place of a message's refusal: an error in what came before it goes first.
  absl::Status Earliest(const absl::Status& failure);
  // Adds the last of the data set's trace and of its scripts' logs. It must be the last call.
  absl::Status WithTraceAndLogs(const absl::Status& failure);

  // Those three, for a call whose results are sent as they come. It stops the tasks that help it.
  absl::Status ConcludeFailure(const absl::Status& failure, Cancellation& cancellation);

  // Sends the results that are due, and then the state if it is to be saved.
  absl::StatusOr<v1::Report> Checkpoint(const v1::Checkpoint& checkpoint,
                                        const ByteSink& send_state);
  // Ends the data set, and sends its results.
  absl::StatusOr<v1::Report> Flush();
  // Ends the call without that. A state that no data set has begun from is still checked.
  absl::Status Leave();

  // The counts of the state that a data set was resumed from, once.
  std::optional<v1::Report> TakeResumedReport() { return std::exchange(resumed_report_, {}); }

 private:
  struct DataSet;
  struct StateKit;
  struct Resumption;
  // A file that is being read.
  struct Reading {
    std::shared_ptr<const RegularFile> file;
    Packer packer;
    uint64_t offset = 0;
  };

  Resources resources() const;
  Execution::Context ContextFor(std::span<const PlannedStep> steps, Findings& findings);
  // Runs `work` on the working budget.
  template <typename Work>
  auto Guarded(Work work) {
    const Budget::Scope scope(working_budget_);
    return CatchOutOfMemory(work);
  }
  // The same for work whose failure leaves the data set unfit to go on.
  absl::Status Run(absl::FunctionRef<absl::Status()> work);
  // For what an Execution returns.
  absl::Status Explained(const absl::Status& status) const;

  // Binds the job to the catalogue as it is now, unless the data set has begun.
  absl::Status Bind();
  // Between data sets, lets the server's tables go, so that an idle stream keeps no old version.
  void ReleaseSnapshot();
  absl::Status RunMorsel();
  absl::Status AddContent(const Batch& batch);
  absl::Status AddTable(const Batch& batch);
  absl::Status AddInput(const Batch& batch);
  absl::Status Queue(Chunks chunks);
  Results::Settings SettingsOfResults() const;
  // Or goes on with the one that is open.
  absl::Status OpenDataSet();
  // Makes the pipeline's own tables, unless that is done, and reports on all.
  absl::Status DeriveTables(Outlet& outlet);
  absl::Status Derive(const PlannedTable& planned, Outlet& outlet, v1::TableReport& report);
  absl::Status FinishDataSet();
  // Adds what the decoder, the steps and the results have to say.
  absl::Status AddToReport(const Counts& counts, ProbeReport probes, v1::Report& report);

  // These are in session_files.cc.
  absl::Status AddFile(const Batch& batch);
  // Queues more of the main input's file, or ends it.
  absl::Status ReadOn();
  absl::Status ReadPiece(Reading& reading, size_t most);
  // Comes before each message but the job.
  absl::Status AdmitNextMessage();

  // The rest is in session_state.cc.
  absl::Status Pause(const v1::Checkpoint& checkpoint, const ByteSink& send_state,
                     v1::Report& report);
  absl::Status Save(const Counts& counts, StateWriter& state);
  // Reads what is needed before the data set is opened, and then the rest.
  absl::StatusOr<std::unique_ptr<Resumption>> BeginResuming();
  absl::Status FinishResuming(Resumption& resumption);
  // Where the steps that derive the tables put what they set aside: nowhere, if they did so before
  // the state was saved.
  absl::StatusOr<Outlet*> OutletForTables(Resumption* resumption);
  absl::Status TakeUpReloadedTables();
  absl::Status TakeUpSentTables();
  // Has the open data set go on with these in place of the tables that have their names.
  absl::Status ReplaceTables(const Tables& tables);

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
  bool has_failed_ = false;
  // Whether the last batch `continues`.
  bool is_in_text_ = false;
  std::optional<Sources> sources_;
  // That of the last batch of the main input.
  size_t source_ = 0;

  std::optional<Shard> shard_;
  CallTables sent_;
  // Those that the steps use. They are out of date unless the pipeline's own have been derived.
  Tables tables_;
  bool derived_ = false;
  // What the steps that derived the tables found.
  Findings table_findings_;
  LogTail log_tail_;
  std::unique_ptr<StateReceiver> incoming_state_;
  std::optional<v1::Report> resumed_report_;
  OutputFiles files_;
  // The data set's windows refer to it.
  std::unique_ptr<Reading> reading_;
  std::unique_ptr<DataSet> data_set_;
};

}  // namespace sluice
