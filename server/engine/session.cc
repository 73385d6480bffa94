#include "engine/session.h"

#include <algorithm>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "engine/report.h"
#include "engine/run.h"

namespace sluice {

struct Session::DataSet {
  explicit DataSet(Session& session)
      : results(session.job_->plan(), session.encoding_, session.send_, session.shard()),
        reader(session.engine_.limits()) {}

  RunContext Context(Session& session, Findings& into) {
    constexpr size_t kMaxTraced = 1000;
    const Plan& plan = session.job_->plan();
    size_t steps = plan.steps.size();
    for (const PlannedTable& table : plan.tables) steps += table.steps.size();
    const size_t trace = std::min<size_t>(session.request_.trace(), kMaxTraced / steps);
    return {session.engine_,
            plan,
            session.cancellation_,
            session.job_->params(),
            session.budget_,
            session.tables_,
            results,
            into,
            trace,
            session.shard()};
  }

  Results results;
  BatchReader reader;
  Findings findings;
  v1::Report report;
  std::optional<Run> run;
};

Session::Session(Engine& engine, const Cancellation& cancellation, Results::Sender send)
    : engine_(engine),
      cancellation_(cancellation),
      send_(std::move(send)),
      budget_(engine.memory(), engine.limits().call_memory),
      sent_(resources()) {}

Session::~Session() = default;

Resources Session::resources() {
  return {engine_.limits(), cancellation_, budget_, engine_.disk()};
}

absl::Status Session::Start(v1::Job job) {
  request_ = std::move(job);
  encoding_ = request_.encoding();
  RETURN_IF_ERROR(Bind());
  if (!request_.has_shard()) {
    ReleaseEdition();
    return absl::OkStatus();
  }
  RETURN_IF_ERROR(Shard::Validate(request_.shard(), job_->plan()));
  shard_.emplace(request_.shard(), job_->plan(), resources());
  encoding_ = v1::ENCODING_DOCUMENTS;
  return absl::OkStatus();
}

absl::Status Session::Bind() {
  if (shard_ && has_flushed_) return Failure(ProblemKind::kOrder, "a shard has only one data set");
  if (shard_ || data_set_ != nullptr || (job_ && job_->Resume(engine_.catalogue())))
    return absl::OkStatus();
  tables_.clear();
  derived_ = false;
  job_.emplace(engine_, request_);
  return job_->problems().empty() ? absl::OkStatus() : Failure(job_->problems().front());
}

void Session::ReleaseEdition() {
  if (shard_ || data_set_ != nullptr) return;
  for (const std::string& name : job_->plan().outside_tables) tables_.erase(name);
  job_->Rest();
}

absl::Status Session::Add(v1::Batch batch) {
  RETURN_IF_ERROR(Bind());
  const absl::Cleanup release = [this] { ReleaseEdition(); };
  if (shard_) RETURN_IF_ERROR(shard_->TakePlaces(batch));
  if (encoding_ == v1::ENCODING_UNSPECIFIED) encoding_ = EncodingOf(batch);
  if (!batch.name().empty()) {
    if (data_set_ != nullptr) {
      return Failure(ProblemKind::kOrder, absl::StrCat("the table ", Code(batch.name()),
                                                       " came after the main input began; send "
                                                       "tables first, or after a flush"));
    }
    tables_.clear();
    derived_ = false;
    return sent_.Add(std::move(batch), *job_);
  }
  // It holds nothing, and doesn't tell the encoding of the results yet.
  if (data_set_ == nullptr && EncodingOf(batch) == v1::ENCODING_UNSPECIFIED)
    return absl::OkStatus();
  RETURN_IF_ERROR(OpenDataSet());
  Chunks chunks;
  RETURN_IF_ERROR(data_set_->reader.Read(std::move(batch), chunks));
  return data_set_->run->Add(std::move(chunks));
}

absl::Status Session::OpenDataSet() {
  if (data_set_ != nullptr) return absl::OkStatus();
  const Plan& plan = job_->plan();
  data_set_ = std::make_unique<DataSet>(*this);
  v1::Report& report = data_set_->report;
  report.set_version(job_->version());
  RETURN_IF_ERROR(sent_.Seal(*job_, tables_, report));
  if (!derived_) table_findings_ = {};
  for (const PlannedTable& table : plan.tables) {
    v1::TableReport& entry = *report.add_tables();
    entry.set_name(table.name);
    if (!derived_) RETURN_IF_ERROR(Derive(table, entry));
  }
  derived_ = true;
  for (v1::TableReport& entry : *report.mutable_tables())
    entry.set_rows(tables_.at(entry.name())->size());
  data_set_->findings = table_findings_;
  if (shard_) shard_->EndTables(report, data_set_->findings);
  return data_set_->run
      .emplace(data_set_->Context(*this, data_set_->findings),
               shard_ ? shard_->steps() : plan.steps)
      .Start();
}

absl::Status Session::Derive(const PlannedTable& planned, v1::TableReport& report) {
  const auto table = std::make_shared<Table>(planned.name, resources());
  Run run(data_set_->Context(*this, table_findings_), planned.steps, table.get());
  RETURN_IF_ERROR(run.Start());
  for (const std::string& row : planned.rows) RETURN_IF_ERROR(run.AddJson(row));
  const Table* from = planned.from.empty() ? nullptr : tables_.at(planned.from).get();
  for (size_t i = 0; from != nullptr && i < from->size(); ++i) {
    const Arena::Scope scope(run.evaluator().arena());
    ASSIGN_OR_RETURN(const absl::string_view row, from->RowJson(i, run.evaluator().arena()));
    RETURN_IF_ERROR(run.AddJson(row));
  }
  RETURN_IF_ERROR(run.Finish(*report.mutable_steps(), data_set_->report));
  tables_[planned.name] = table;
  return table->Seal();
}

bool Session::has_work() const { return data_set_ != nullptr && !data_set_->run->queue().empty(); }

bool Session::has_enough_work() const { return has_work() && data_set_->run->queue().full(); }

absl::Status Session::Advance() { return data_set_->run->Advance(); }

absl::Status Session::Settle() {
  if (data_set_ == nullptr) return absl::OkStatus();
  while (has_work()) RETURN_IF_ERROR(Advance());
  RETURN_IF_ERROR(data_set_->run->CatchUp());
  return SendAll();
}

absl::Status Session::SendAll() {
  return data_set_ == nullptr ? absl::OkStatus() : data_set_->results.SendAll();
}

absl::StatusOr<v1::Report> Session::Flush() {
  RETURN_IF_ERROR(Bind());
  has_flushed_ = true;
  RETURN_IF_ERROR(OpenDataSet());
  Run& run = *data_set_->run;
  v1::Report& report = data_set_->report;
  Chunks chunks;
  data_set_->reader.End(chunks);
  RETURN_IF_ERROR(run.Add(std::move(chunks)));
  RETURN_IF_ERROR(run.Finish(*report.mutable_steps(), report));
  ReportTotals(data_set_->findings, report);
  if (shard_) {
    shard_->TranslatePositions(report);
  } else {
    RETURN_IF_ERROR(CheckReport(job_->plan(), report, run.evaluator()));
  }
  RETURN_IF_ERROR(SendAll());
  report.set_records_in(run.records());
  data_set_->results.FillIn(report);
  v1::Report finished = std::move(std::exchange(data_set_, nullptr)->report);
  ReleaseEdition();
  return finished;
}

}  // namespace sluice
