#include "engine/shard/merge.h"

#include <google/protobuf/util/time_util.h>

#include <algorithm>
#include <map>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "engine/catalogue/job.h"
#include "engine/exec/rejects.h"
#include "engine/exec/report.h"

namespace sluice {
namespace {

void AddTo(v1::StepReport& sum, const v1::StepReport& more) {
  sum.set_records_in(sum.records_in() + more.records_in());
  sum.set_records_out(sum.records_out() + more.records_out());
  sum.set_used(sum.used() + more.used());
  sum.set_filtered(sum.filtered() + more.filtered());
  sum.set_unmatched(sum.unmatched() + more.unmatched());
  sum.set_duplicates(sum.duplicates() + more.duplicates());
  sum.set_rejected(sum.rejected() + more.rejected());
  *sum.mutable_time() += more.time();
  sum.set_peak_memory_bytes(std::max(sum.peak_memory_bytes(), more.peak_memory_bytes()));
  sum.set_spilled_bytes(sum.spilled_bytes() + more.spilled_bytes());
}

absl::Status Changed(absl::string_view what) {
  return Failure(ProblemKind::kOrder,
                 absl::StrCat("the shards ran different versions of ", what,
                              "; run the data set again once all servers have the same"));
}

class Merger {
 public:
  explicit Merger(const BoundJob& job) : plan_(job.plan()), seen_(plan_.probes.size()) {
    sum_.set_version(job.version());
    for (const PlannedStep* step : WithInnerSteps(plan_.steps)) {
      v1::StepReport& report = *sum_.add_steps();
      report.set_step(step->label);
      report.set_operation(step->operation);
      steps_[step->label].report = &report;
    }
    for (size_t i = 1; i < plan_.outputs.size(); ++i)
      sum_.add_outputs()->set_name(plan_.outputs[i]);
  }

  absl::Status Add(const v1::Report& report) {
    if (report.version() != sum_.version()) return Changed("the pipeline");
    RETURN_IF_ERROR(AddTables(report));
    RETURN_IF_ERROR(AddCounts(report));
    sum_.mutable_totals()->MergeFrom(report.totals());
    for (const v1::Warning& warning : report.warnings()) AddWarning(warning);
    for (const v1::LogLine& line : report.logs()) AddLog(line);
    for (const v1::Sighting& sighting : report.sightings()) {
      if (sighting.probe() >= seen_.size()) return Foreign();
      AddSighting(sighting);
    }
    return absl::OkStatus();
  }

  // One shard counts the records that go into partial totals, and another what becomes of them.
  absl::Status CheckLedger() const {
    for (const PlannedStep& planned : plan_.steps) {
      const v1::StepReport& step = *steps_.at(planned.label).report;
      if (planned.traits.partials == nullptr || step.records_in() == step.used() + step.rejected())
        continue;
      return Failure(ProblemKind::kInput,
                     absl::StrCat(planned.phrase, " got ", Counted(step.records_in(), "record"),
                                  " but accounts for ", step.used() + step.rejected(),
                                  "; a shard's report or partial totals were lost or repeated"));
    }
    return absl::OkStatus();
  }

  v1::Report Finish() && {
    sum_.set_records_in(sum_.steps(0).records_in() + sum_.rejected_input());
    sum_.set_records_out(steps_[plan_.steps.back().label].report->records_out());
    for (const PlannedStep* planned : WithInnerSteps(plan_.steps)) {
      StepSum& step = steps_[planned->label];
      Warnings warnings;
      for (const auto& [summary, entry] : step.warnings) warnings.Add(summary, entry);
      ReportProbes(plan_, *planned, seen_, sum_);
      ReportWarnings(*planned, warnings, sum_);
      ReportLogs(*planned, step.logs, sum_);
    }
    return std::move(sum_);
  }

 private:
  struct StepSum {
    v1::StepReport* report = nullptr;
    std::map<std::string, Warnings::Entry> warnings;
    std::vector<Findings::Log> logs;
  };

  static absl::Status Foreign() {
    return Failure(ProblemKind::kInput, "a report is not from a shard of this pipeline");
  }

  absl::Status AddTables(const v1::Report& report) {
    if (sum_.tables().empty()) *sum_.mutable_tables() = report.tables();
    if (report.tables_size() != sum_.tables_size()) return Foreign();
    for (int i = 0; i < report.tables_size(); ++i) {
      const v1::TableReport& table = report.tables(i);
      if (table.version() != sum_.tables(i).version())
        return Changed(absl::StrCat("the table ", Code(table.name())));
      if (!table.steps().empty()) *sum_.mutable_tables(i) = table;
    }
    return absl::OkStatus();
  }

  absl::Status AddCounts(const v1::Report& report) {
    if (report.outputs_size() != sum_.outputs_size()) return Foreign();
    for (int i = 0; i < report.outputs_size(); ++i)
      sum_.mutable_outputs(i)->set_records(sum_.outputs(i).records() + report.outputs(i).records());
    sum_.set_rejected(sum_.rejected() + report.rejected());
    sum_.set_rejected_input(sum_.rejected_input() + report.rejected_input());
    for (const v1::StepReport& step : report.steps()) {
      const auto found = steps_.find(step.step());
      if (found == steps_.end()) return Foreign();
      AddTo(*found->second.report, step);
    }
    return absl::OkStatus();
  }

  // What is not from one of the steps is about the tables, and only one shard reports it.

  void AddWarning(const v1::Warning& warning) {
    const auto step = steps_.find(warning.step());
    if (step == steps_.end()) return sum_.add_warnings()->CopyFrom(warning);
    const auto position = static_cast<int64_t>(warning.position());
    const std::string detail(absl::StripPrefix(warning.message(), warning.summary()));
    Warnings::Entry& entry =
        step->second.warnings.try_emplace(warning.summary(), Warnings::Entry{0, position, detail})
            .first->second;
    entry.position = std::min(entry.position, position);
    // One about no record is the same in every shard.
    entry.count =
        position == 0 ? std::max(entry.count, warning.count()) : entry.count + warning.count();
  }

  void AddLog(const v1::LogLine& line) {
    const auto step = steps_.find(line.step());
    if (step == steps_.end()) return sum_.add_logs()->CopyFrom(line);
    step->second.logs.push_back({static_cast<int64_t>(line.position()), line.text()});
  }

  void AddSighting(const v1::Sighting& sighting) {
    Observations::Entry& entry = seen_[sighting.probe()];
    entry.saw_usual = entry.saw_usual || sighting.saw_usual();
    if (sighting.count() > 0 && (entry.count == 0 || sighting.position() < entry.position)) {
      entry.position = sighting.position();
      entry.hint = sighting.hint();
    }
    entry.count += sighting.count();
  }

  const Plan& plan_;
  v1::Report sum_;
  std::map<std::string, StepSum> steps_;
  std::vector<Observations::Entry> seen_;
};

}  // namespace

absl::StatusOr<v1::MergeResponse> Merge(Engine& engine, const v1::MergeRequest& request,
                                        const Cancellation& cancellation) {
  const BoundJob job(engine, request.job());
  if (!job.problems().empty()) return Failure(job.problems().front());
  Merger merger(job);
  for (const v1::Report& report : request.reports()) {
    RETURN_IF_ERROR(cancellation.Check());
    RETURN_IF_ERROR(merger.Add(report));
  }
  RETURN_IF_ERROR(merger.CheckLedger());
  v1::MergeResponse response;
  *response.mutable_report() = std::move(merger).Finish();
  RETURN_IF_ERROR(CheckRejects(job.plan(), response.report()));
  RETURN_IF_ERROR(CheckReport(job, response.report(), engine.limits(), cancellation));
  return response;
}

}  // namespace sluice
