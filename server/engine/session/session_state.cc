// A Session's checkpoints, and the states that it saves and resumes from. Save() and the two halves
// of resuming follow the order of docs/state-format.md.

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "engine/catalogue/server_table.h"
#include "engine/exec/saved_steps.h"
#include "engine/session/data_set.h"
#include "engine/session/job_sources.h"
#include "steps/windows/event_time.h"

namespace sluice {
namespace {

class Nowhere final : public Outlet {
 public:
  absl::Status Add(OutputId /*output*/, Record /*record*/, Evaluator& /*evaluator*/) override {
    return absl::OkStatus();
  }
  absl::Status Reject(const std::string& /*step*/, Record /*record*/, const RecordError& /*error*/,
                      Evaluator& /*evaluator*/) override {
    return absl::OkStatus();
  }
  absl::Status RejectInput(const BadRecord& bad, int64_t position,
                           Evaluator& /*evaluator*/) override {
    return Failure(bad.Describe(position));
  }
};

absl::Status NotInShard(absl::string_view what) {
  return Failure(ProblemKind::kOrder,
                 absl::StrCat("a shard has one whole data set, so it takes no ", Code(what)));
}

void SaveProgress(const Decoder& decoder, StateWriter& state) {
  InputProgress progress;
  decoder.Note(progress);
  state.WriteBytes(progress.origin);
  for (const uint64_t number : {progress.line, progress.empty_rows, progress.totals_rows})
    state.WriteNumber(number);
  state.WriteNumber(progress.absent_columns.size());
  for (const auto& [column, hint] : progress.absent_columns) {
    state.WriteBytes(column);
    state.WriteBytes(hint);
  }
}

void RestoreProgress(StateReader& state, Decoder& decoder) {
  InputProgress progress{.origin = state.ReadText()};
  for (uint64_t* number : {&progress.line, &progress.empty_rows, &progress.totals_rows})
    *number = state.ReadNumber();
  for (uint64_t left = state.ReadNumber(); left > 0 && state.ok(); --left)
    progress.absent_columns.insert({state.ReadText(), state.ReadText()});
  decoder.Resume(progress);
}

}  // namespace

Session::StateKit::StateKit(const Session& session)
    : evaluator(session.engine_.limits(), session.cancellation_, session.job_->bindings()),
      tools{session.resources(), evaluator,
            [&types = session.job_->types()](absl::string_view name) { return types.Find(name); },
            [&types = session.job_->types()](absl::string_view name) {
              return types.FindEnum(name);
            }} {
  evaluator.observations() = Observations(session.job_->plan().probes.size());
}

absl::Status Session::AddState(absl::string_view part) {
  if (shard_) return NotInShard("state");
  RETURN_IF_ERROR(AdmitNextMessage());
  if (data_set_ != nullptr) {
    return Failure(ProblemKind::kOrder,
                   "a `state` came after the data set began; send it before the first batch");
  }
  return Guarded([&] {
    if (incoming_state_ == nullptr) incoming_state_ = std::make_unique<StateReceiver>(resources());
    return incoming_state_->Add(part);
  });
}

absl::Status Session::Leave() {
  if (incoming_state_ == nullptr) return absl::OkStatus();
  RETURN_IF_ERROR(Bind());
  return Run([this] { return OpenDataSet(); });
}

absl::StatusOr<v1::Report> Session::Checkpoint(const v1::Checkpoint& checkpoint,
                                               const ByteSink& send_state) {
  if (shard_) return NotInShard("checkpoint");
  RETURN_IF_ERROR(AdmitNextMessage());
  if (files_.replaces_input()) {
    return Failure(ProblemKind::kOrder,
                   "the results would overwrite the input, so the call must end with a flush: at a "
                   "checkpoint, steps may still hold records");
  }
  if (is_in_text_) {
    return Failure(ProblemKind::kOrder,
                   "a `checkpoint` came in the middle of a text: the batch before it `continues`");
  }
  if (!checkpoint.clock().empty() && !ParseEventTime(checkpoint.clock())) {
    return Failure(ProblemKind::kInput,
                   absl::StrCat("a checkpoint's `clock` must be an ISO 8601 time such as "
                                "2026-03-04T09:30:00Z, not ",
                                Code(checkpoint.clock())));
  }
  RETURN_IF_ERROR(Bind());
  v1::Report report;
  RETURN_IF_ERROR(Run([&] {
    RETURN_IF_ERROR(Pause(checkpoint, send_state, report));
    if (has_output_files() && !checkpoint.save() &&
        std::ranges::any_of(report.steps(), &v1::StepReport::held)) {
      return Failure(ProblemKind::kOrder,
                     "steps still hold records, which this call's one checkpoint would lose; have "
                     "it `save`, or send a `flush`");
    }
    return files_.Commit(/*durable=*/checkpoint.save(), cancellation_, report);
  }));
  return report;
}

absl::Status Session::Pause(const v1::Checkpoint& checkpoint, const ByteSink& send_state,
                            v1::Report& report) {
  const Plan& plan = job_->plan();
  RETURN_IF_ERROR(OpenDataSet());
  Execution& execution = *data_set_->execution;
  Results& results = data_set_->results;
  RETURN_IF_ERROR(MarkIdle(checkpoint, *sources_));
  RETURN_IF_ERROR(Explained(execution.Checkpoint(ParseEventTime(checkpoint.clock()))));
  if (checkpoint.save()) RETURN_IF_ERROR(CheckCanBeSaved(plan));
  RETURN_IF_ERROR(TakeUpReloadedTables());
  data_set_->is_paused = true;

  StateKit kit(*this);
  const Counts counts = execution.Count();
  report = data_set_->report;
  report.set_open(true);
  if (plan.pipeline.strict()) {
    // Later records can still clear what a probe suspects, but no other warning.
    v1::Report certain = report;
    RETURN_IF_ERROR(AddToReport(counts, ProbeReport::kNothing, certain));
    RETURN_IF_ERROR(CheckStrictly(plan, certain));
  }
  RETURN_IF_ERROR(Explained(execution.PreviewTotals(kit.tools)));
  RETURN_IF_ERROR(AddToReport(counts, ProbeReport::kWarnings, report));
  execution.ReportClocks(report);
  data_set_->findings = table_findings_;
  RETURN_IF_ERROR(checkpoint.ends_csv() || has_output_files() ? results.EndFiles()
                                                              : results.SendAll());
  results.FillIn(report);
  if (!checkpoint.save()) return absl::OkStatus();

  StateSender sender(send_state);
  StateWriter state(kit.tools, [&](absl::string_view content) { return sender.Add(content); });
  RETURN_IF_ERROR(Save(counts, state));
  RETURN_IF_ERROR(state.Finish());
  return sender.Finish();
}

absl::Status Session::Save(const Counts& counts, StateWriter& state) {
  const Plan& plan = job_->plan();
  std::optional<std::string>& derivation = data_set_->derivation;
  if (!derivation) {
    ASSIGN_OR_RETURN(derivation, DigestOfDerivation(plan, tables_, state.evaluator()));
  }
  state.WriteNumber(encoding_);
  state.WriteBytes(derivation.value_or(""));
  SaveSteps(plan, counts, state);
  SaveProgress(*data_set_->decoder, state);
  RETURN_IF_ERROR(data_set_->results.Save(state));
  return Explained(data_set_->execution->Save(state));
}

absl::StatusOr<std::unique_ptr<Session::Resumption>> Session::BeginResuming() {
  if (incoming_state_ == nullptr) return nullptr;
  ASSIGN_OR_RETURN(const StateContent* content, incoming_state_->Finish());
  auto resumption = std::make_unique<Resumption>(*this, *content);
  StateReader& state = resumption->state;
  const auto encoding = static_cast<v1::Encoding>(state.ReadNumber(v1::Encoding_MAX));
  if (encoding != v1::ENCODING_UNSPECIFIED && !has_flushed_) {
    // The data set's first batch came before this call's.
    const v1::Encoding of_this_call = std::exchange(encoding_, request_.encoding());
    DefaultToEncodingOf({.encoding = encoding});
    if (encoding_ == v1::ENCODING_UNSPECIFIED) encoding_ = of_this_call;
  }
  resumption->derivation = std::string(state.ReadBytes());
  ASSIGN_OR_RETURN(resumption->counts, RestoreSteps(job_->plan(), state));
  return resumption;
}

absl::StatusOr<Outlet*> Session::OutletForTables(Resumption* resumption) {
  if (resumption == nullptr || resumption->derivation.empty()) return data_set_->outlet;
  static auto* const kNowhere = new Nowhere;
  ASSIGN_OR_RETURN(data_set_->derivation,
                   DigestOfDerivation(job_->plan(), tables_, resumption->kit.evaluator));
  return data_set_->derivation == resumption->derivation ? kNowhere : data_set_->outlet;
}

absl::Status Session::FinishResuming(Resumption& resumption) {
  StateReader& state = resumption.state;
  RestoreProgress(state, *data_set_->decoder);
  RETURN_IF_ERROR(data_set_->results.Restore(state));
  RETURN_IF_ERROR(Explained(data_set_->execution->Restore(state)));
  RETURN_IF_ERROR(state.Finish());
  data_set_->has_begun = data_set_->was_resumed = true;

  v1::Report& report = resumed_report_.emplace();
  report.set_open(true);
  RETURN_IF_ERROR(AddToReport(resumption.counts, ProbeReport::kWarnings, report));
  data_set_->execution->ReportClocks(report);
  data_set_->results.FillIn(report);
  return absl::OkStatus();
}

absl::Status Session::TakeUpReloadedTables() {
  // The steps hold the tables that they use, so an endless stream need keep no others.
  job_->ReleaseSnapshot();
  const std::shared_ptr<const Snapshot> snapshot = engine_.catalogue().Current();
  Tables reloaded;
  for (v1::TableReport& entry : *data_set_->report.mutable_tables()) {
    const auto own = snapshot->tables.find(entry.name());
    if (entry.version().empty() || own == snapshot->tables.end() ||
        own->second.version == entry.version())
      continue;
    ASSIGN_OR_RETURN(reloaded[entry.name()], RowsOf(own->second.value, job_->plan()));
    entry.set_version(own->second.version);
  }
  return ReplaceTables(reloaded);
}

absl::Status Session::TakeUpSentTables() {
  ASSIGN_OR_RETURN(const Tables sent, sent_.SealAgain(job_->plan(), data_set_->report));
  return ReplaceTables(sent);
}

absl::Status Session::ReplaceTables(const Tables& tables) {
  if (tables.empty()) return absl::OkStatus();
  for (const auto& [name, table] : tables) {
    tables_[name] = table;
    if (IsTableSource(job_->plan(), name)) derived_ = false;
  }
  if (!derived_) data_set_->derivation.reset();
  RETURN_IF_ERROR(DeriveTables(*data_set_->outlet));
  return Explained(data_set_->execution->TakeUpTables());
}

}  // namespace sluice
