#include "engine/session/session.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "engine/exec/derived_table.h"
#include "engine/exec/last_lines.h"
#include "engine/exec/report.h"
#include "engine/plan/output_formats.h"
#include "engine/session/data_set.h"
#include "engine/session/job_sources.h"
#include "files/formats.h"

namespace sluice {

namespace {

// Records go between shards as JSON, in which a cell would be mere text.
absl::Status RefuseCellsInShard(const Codec& codec, absl::string_view what) {
  if (codec.name_if_untyped == nullptr) return absl::OkStatus();
  return Failure(
      ProblemKind::kInput,
      absl::StrCat("a shard can't take or give ", codec.name_if_untyped, ", which ", what,
                   " is; have the cluster read or write the file, and send `documents`"));
}

absl::Status RefuseCellsInShard(const v1::Job& request, const BoundJob& job) {
  for (const std::string& name : job.plan().outputs) {
    RETURN_IF_ERROR(RefuseCellsInShard(CodecOf(EncodingOfOutput(request, name, request.encoding())),
                                       "an output"));
  }
  for (const std::string& name : job.plan().outside_tables) {
    if (const auto own = job.snapshot().tables.find(name); own != job.snapshot().tables.end())
      RETURN_IF_ERROR(
          RefuseCellsInShard(own->second.value->codec(), "the server's table " + Code(name)));
  }
  return absl::OkStatus();
}

}  // namespace

Session::Session(Engine& engine, const Cancellation& cancellation, Sender send)
    : engine_(engine),
      cancellation_(cancellation),
      send_(std::move(send)),
      state_budget_(engine.memory(), engine.limits().call_memory),
      working_budget_(engine.memory(), SIZE_MAX),
      sent_(resources()) {}

Session::~Session() = default;

Resources Session::resources() const {
  // A cluster has its own threads, one for each shard.
  const size_t threads = shard_ ? 1 : engine_.threads();
  return {
      engine_.limits(), cancellation_, state_budget_, engine_.disk(), {engine_.workers(), threads}};
}

Execution::Context Session::ContextFor(std::span<const PlannedStep> steps, Findings& findings) {
  constexpr size_t kMaxTraced = 1000;
  const Plan& plan = job_->plan();
  return {plan,
          steps,
          job_->bindings(),
          resources(),
          engine_.scripts(),
          tables_,
          findings,
          log_tail_,
          std::min<size_t>(request_.trace(), kMaxTraced / plan.step_count),
          /*records_before=*/0,
          &data_set_->report};
}

absl::Status Session::Run(absl::FunctionRef<absl::Status()> work) {
  absl::Status status = Guarded(work);
  has_failed_ = has_failed_ || !status.ok();
  return status;
}

absl::Status Session::Earliest(const absl::Status& failure) {
  const ProblemKind kind = ProblemOf(failure).kind;
  if (!has_failed_ && (kind == ProblemKind::kInput || kind == ProblemKind::kOrder))
    RETURN_IF_ERROR(Settle());
  return failure;
}

absl::Status Session::ConcludeFailure(const absl::Status& failure, Cancellation& cancellation) {
  const absl::Status earliest = Earliest(failure);
  // So that what comes before a failure doesn't depend on how the results were batched.
  if (ProblemOf(earliest).kind != ProblemKind::kNone) SendAll().IgnoreError();
  cancellation.Cancel();
  return WithTraceAndLogs(earliest);
}

absl::Status Session::WithTraceAndLogs(const absl::Status& failure) {
  if (data_set_ == nullptr || ProblemOf(failure).kind == ProblemKind::kNone) return failure;
  v1::Problem lines;
  const absl::Status gathered = Guarded([&] {
    if (data_set_->execution) data_set_->execution->AddTraceTo(lines);
    for (LogTail::Line& logged : log_tail_.Take()) {
      job_->bindings().secrets.HideLog(logged.text);
      v1::LogLine& line = *lines.add_logs();
      line.set_step(logged.step);
      // A shard numbers only its own records.
      line.set_position(shard_ ? 0 : std::max<int64_t>(logged.position, 0));
      line.set_text(logged.text);
    }
    return absl::OkStatus();
  });
  return gathered.ok() ? WithLastLines(failure, std::move(lines)) : failure;
}

absl::Status Session::Explained(const absl::Status& status) const {
  return status.ok() ? status
                     : Explain(shard_ ? shard_->TranslatePosition(status) : status, job_->plan());
}

absl::Status Session::Start(v1::Job job) {
  request_ = std::move(job);
  encoding_ = request_.encoding();
  RETURN_IF_ERROR(Bind());
  RETURN_IF_ERROR(Guarded([this] { return AddSources(request_, sources_.emplace()); }));
  RETURN_IF_ERROR(files_.Open(request_, *job_, engine_.folders()));
  if (!request_.has_shard()) {
    ReleaseSnapshot();
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(Shard::Validate(request_.shard(), job_->plan()));
  RETURN_IF_ERROR(RefuseCellsInShard(request_, *job_));
  shard_.emplace(request_.shard(), job_->plan(), resources());
  encoding_ = v1::ENCODING_DOCUMENTS;
  return absl::OkStatus();
}

absl::Status Session::Bind() {
  if (shard_ && has_flushed_) return Failure(ProblemKind::kOrder, "a shard has only one data set");
  if (shard_ || data_set_ != nullptr || (job_ && job_->ReacquireSnapshot(engine_.catalogue())))
    return absl::OkStatus();
  tables_.clear();
  derived_ = false;
  job_.emplace(engine_, request_);
  return job_->problems().empty() ? absl::OkStatus() : Failure(job_->problems().front());
}

void Session::ReleaseSnapshot() {
  if (shard_ || data_set_ != nullptr) return;
  for (const std::string& name : job_->plan().outside_tables) tables_.erase(name);
  job_->ReleaseSnapshot();
}

void Session::DefaultToEncodingOf(const Batch& batch) {
  if (batch.file) {
    return DefaultToEncodingOf(
        {.name = batch.name, .encoding = EncodingOf(FormatOfInput(*batch.file, batch.format))});
  }
  // A table of cells tells nothing of the results, nor one of messages if they have no type.
  if (CodecOf(batch.encoding).name_if_untyped != nullptr && !batch.name.empty()) return;
  if (encoding_ != v1::ENCODING_UNSPECIFIED ||
      (batch.encoding == v1::ENCODING_MESSAGES && job_->types().output_or_input() == nullptr))
    return;
  encoding_ = batch.encoding;
  // A checkpoint has opened it, before any batch.
  if (data_set_ != nullptr)
    data_set_->results.Reopen(job_->types(), SettingsOfResults(), resources());
}

absl::Status Session::Add(const Batch& batch) {
  RETURN_IF_ERROR(AdmitNextMessage());
  RETURN_IF_ERROR(Bind());
  const absl::Cleanup release = [this] { ReleaseSnapshot(); };
  ASSIGN_OR_RETURN(const size_t source, SourceOf(batch, *sources_));
  if (!batch.source.empty() && std::exchange(source_, source) != source && is_in_text_) {
    return Failure(ProblemKind::kOrder,
                   "the `source` changed in the middle of a text: the batch before `continues`");
  }
  return Guarded([&] { return batch.file ? AddFile(batch) : AddContent(batch); });
}

absl::Status Session::AddContent(const Batch& batch) {
  is_in_text_ = batch.continues;
  DefaultToEncodingOf(batch);
  if (shard_) RETURN_IF_ERROR(RefuseCellsInShard(CodecOf(batch.encoding), "a batch"));
  if (shard_) RETURN_IF_ERROR(shard_->TakePlaces(batch));
  return batch.name.empty() ? AddInput(batch) : AddTable(batch);
}

absl::Status Session::AddTable(const Batch& batch) {
  if (data_set_ == nullptr) {
    tables_.clear();
    derived_ = false;
    return sent_.Add(batch, *job_, job_->snapshot());
  }
  if (data_set_->is_paused) return sent_.Add(batch, *job_, *engine_.catalogue().Current());
  return Failure(ProblemKind::kOrder,
                 absl::StrCat("the table ", Code(batch.name),
                              " came after the main input began; send "
                              "tables first, or straight after a checkpoint or a flush"));
}

absl::Status Session::AddInput(const Batch& batch) {
  // It holds nothing, and doesn't tell the encoding of the results yet.
  if (data_set_ == nullptr && batch.encoding == v1::ENCODING_UNSPECIFIED) return absl::OkStatus();
  RETURN_IF_ERROR(Run([this] { return OpenDataSet(); }));
  Chunks chunks;
  RETURN_IF_ERROR(data_set_->decoder->Read(batch, chunks));
  return chunks.empty() ? absl::OkStatus() : Run([&] { return Queue(std::move(chunks)); });
}

absl::Status Session::Queue(Chunks chunks) {
  if (!std::exchange(data_set_->has_begun, true))
    data_set_->results.BeginInput(*data_set_->decoder);
  return data_set_->execution->Add(std::move(chunks), source_);
}

Results::Settings Session::SettingsOfResults() const {
  return {encoding_, request_, request_.shard().of_table() ? OutputId::kNone : job_->plan().rejects,
          files_};
}

absl::Status Session::OpenDataSet() {
  if (data_set_ != nullptr)
    return std::exchange(data_set_->is_paused, false) ? TakeUpSentTables() : absl::OkStatus();
  const Plan& plan = job_->plan();
  const auto send = [this](Batch batch, uint64_t records) {
    if (shard_) shard_->GivePlaces(batch, records);
    return files_.EncodingOf(batch.name) ? files_.Add(batch) : send_(std::move(batch));
  };
  ASSIGN_OR_RETURN(const std::unique_ptr<Resumption> resumption, BeginResuming());
  InputType input{job_->types().OfInput(""), &plan.Projection(request_.trace() > 0),
                  ReadOptions::Of(plan.pipeline, "")};
  // NOLINTNEXTLINE(modernize-make-unique): it is an aggregate that can't be moved.
  data_set_.reset(new DataSet{.results = {*job_, SettingsOfResults(), resources(), send},
                              .decoder = NewDecoder(engine_.limits(), std::move(input))});
  if (shard_) {
    shard_->Wrap(data_set_->results);
    data_set_->outlet = &*shard_;
  }

  v1::Report& report = data_set_->report;
  report.set_version(job_->version());
  RETURN_IF_ERROR(sent_.Seal(*job_, tables_, report));
  ASSIGN_OR_RETURN(Outlet* const outlet, OutletForTables(resumption.get()));
  RETURN_IF_ERROR(DeriveTables(*outlet));
  if (shard_) shard_->EndTables(report, data_set_->findings);

  Execution::Context context =
      ContextFor(shard_ ? shard_->steps() : plan.steps, data_set_->findings);
  context.records_before = request_.shard().records_before();
  if (!sources_->empty()) context.sources = &*sources_;
  sources_->EndCheckpoint();
  if (resumption != nullptr) context.resumed = &resumption->counts;
  data_set_->execution.emplace(context, *data_set_->outlet, shard_ ? nullptr : &data_set_->results);
  RETURN_IF_ERROR(Explained(data_set_->execution->Start()));
  if (resumption != nullptr) RETURN_IF_ERROR(FinishResuming(*resumption));
  incoming_state_ = nullptr;
  return absl::OkStatus();
}

absl::Status Session::DeriveTables(Outlet& outlet) {
  const Plan& plan = job_->plan();
  v1::Report& report = data_set_->report;
  if (!derived_) table_findings_ = {};
  for (const PlannedTable& table : plan.tables) {
    auto& entries = *report.mutable_tables();
    const auto known = std::ranges::find(entries, table.name, &v1::TableReport::name);
    v1::TableReport& entry = known == entries.end() ? *entries.Add() : *known;
    entry.set_name(table.name);
    if (!derived_) RETURN_IF_ERROR(Derive(table, outlet, entry));
  }
  derived_ = true;
  for (v1::TableReport& entry : *report.mutable_tables())
    entry.set_rows(tables_.at(entry.name())->size());
  data_set_->findings = table_findings_;
  return absl::OkStatus();
}

absl::Status Session::Derive(const PlannedTable& planned, Outlet& outlet, v1::TableReport& report) {
  const auto table = std::make_shared<Table>(planned.name, resources());
  const absl::StatusOr<Counts> counts =
      DeriveTable(planned, ContextFor(planned.steps, table_findings_), outlet, *table);
  RETURN_IF_ERROR(Explained(counts.status()));
  tables_[planned.name] = table;
  report.clear_steps();
  return ReportSteps(job_->plan(), planned.steps, *counts, ProbeReport::kWarnings,
                     *report.mutable_steps(), data_set_->report);
}

bool Session::has_work() const {
  return reading_ != nullptr || (data_set_ != nullptr && data_set_->execution->has_work());
}

bool Session::has_enough_work() const {
  return reading_ != nullptr || (has_work() && data_set_->execution->has_enough_work());
}

absl::Status Session::Advance() {
  return reading_ == nullptr ? RunMorsel() : Guarded([this] { return ReadOn(); });
}

absl::Status Session::RunMorsel() {
  return Explained(Run([this] { return data_set_->execution->Advance(); }));
}

absl::Status Session::Settle() {
  if (data_set_ == nullptr) return absl::OkStatus();
  RETURN_IF_ERROR(Explained(Run([this] { return data_set_->execution->Drain(); })));
  data_set_->execution->Shrink();
  return SendAll();
}

absl::Status Session::SendAll() {
  return data_set_ == nullptr ? absl::OkStatus()
                              : Guarded([this] { return data_set_->results.SendAll(); });
}

absl::StatusOr<v1::Report> Session::Flush() {
  RETURN_IF_ERROR(AdmitNextMessage());
  RETURN_IF_ERROR(Bind());
  has_flushed_ = true;
  is_in_text_ = false;
  RETURN_IF_ERROR(Run([this] { return FinishDataSet(); }));
  v1::Report report = std::move(std::exchange(data_set_, nullptr)->report);
  log_tail_.Take();
  ReleaseSnapshot();
  return report;
}

absl::Status Session::FinishDataSet() {
  RETURN_IF_ERROR(OpenDataSet());
  Execution& execution = *data_set_->execution;
  Chunks chunks;
  data_set_->decoder->End(chunks);
  RETURN_IF_ERROR(Queue(std::move(chunks)));
  RETURN_IF_ERROR(Explained(execution.Drain()));
  if (shard_) shard_->EndInput();
  absl::StatusOr<Counts> counts = execution.Finish();
  RETURN_IF_ERROR(Explained(counts.status()));
  if (shard_) shard_->CountPartials(*counts);

  v1::Report& report = data_set_->report;
  RETURN_IF_ERROR(
      AddToReport(*counts, shard_ ? ProbeReport::kSightings : ProbeReport::kWarnings, report));
  if (shard_) {
    shard_->SplitLedger(report);
    shard_->TranslatePositions(report);
  } else {
    RETURN_IF_ERROR(CheckReport(*job_, report, engine_.limits(), cancellation_));
  }
  RETURN_IF_ERROR(data_set_->results.EndFiles());
  data_set_->results.FillIn(report);
  return files_.Commit(/*durable=*/data_set_->was_resumed, cancellation_, report);
}

absl::Status Session::AddToReport(const Counts& counts, ProbeReport probes, v1::Report& report) {
  const Plan& plan = job_->plan();
  report.set_records_in(counts.records);
  Warnings of_input;
  data_set_->decoder->Warn(of_input);
  ReportWarnings({.label = "input"}, of_input, report);
  RETURN_IF_ERROR(ReportSteps(plan, shard_ ? shard_->steps() : plan.steps, counts, probes,
                              *report.mutable_steps(), report));
  ReportTotals(data_set_->findings, report);
  return data_set_->results.AddWarnings(report);
}

}  // namespace sluice
