#include "engine/exec/report.h"

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "record/fields.h"

namespace sluice {
namespace {

void AddWarning(const PlannedStep& step, const std::string& summary, const std::string& message,
                uint64_t count, int64_t position, v1::Report& report) {
  constexpr int kMaxWarnings = 200;
  if (report.warnings_size() == kMaxWarnings) return;
  const auto same = [&](const v1::Warning& other) {
    return other.step() == step.label && other.message() == message;
  };
  if (std::ranges::any_of(report.warnings(), same)) return;
  v1::Warning& warning = *report.add_warnings();
  warning.set_message(message);
  warning.set_summary(summary);
  warning.set_step(step.label);
  warning.set_count(count);
  warning.set_position(std::max<int64_t>(position, 0));
}

absl::Status ReportStep(const PlannedStep& step, const StepCounts& counts, bool is_open,
                        v1::StepReport& report) {
  if (counts.held() > (is_open ? counts.in : 0)) {
    return absl::InternalError(
        absl::StrCat(step.phrase, ": the ledger doesn't balance, which is a fault in Sluice"));
  }
  const auto fate = [&](Fate which) { return counts.fates[static_cast<size_t>(which)]; };
  report.set_step(step.label);
  report.set_operation(step.operation);
  for (const StepCounts::Traced& result : counts.trace) report.add_trace(result.json);
  report.set_records_in(counts.in);
  report.set_records_out(counts.out);
  report.set_used(fate(Fate::kUsed));
  report.set_filtered(fate(Fate::kFiltered));
  report.set_unmatched(fate(Fate::kUnmatched));
  report.set_duplicates(fate(Fate::kDuplicate));
  report.set_rejected(fate(Fate::kRejected));
  report.set_held(counts.held());
  const timespec time = absl::ToTimespec(absl::FromChrono(counts.time));
  report.mutable_time()->set_seconds(time.tv_sec);
  report.mutable_time()->set_nanos(static_cast<int32_t>(time.tv_nsec));
  report.set_peak_memory_bytes(counts.peak_memory);
  report.set_spilled_bytes(counts.spilled);
  return absl::OkStatus();
}

void ReportSightings(const PlannedStep& step, const Observations& observations,
                     v1::Report& report) {
  for (size_t i = step.first_probe; i < step.end_probe; ++i) {
    const Observations::Entry& seen = observations.entries()[i];
    v1::Sighting& sighting = *report.add_sightings();
    sighting.set_probe(i);
    sighting.set_saw_usual(seen.saw_usual);
    if (seen.saw_usual || seen.count == 0) continue;
    sighting.set_count(seen.count);
    sighting.set_position(seen.position);
    sighting.set_hint(seen.hint);
  }
}

absl::Status ReportEach(const Plan& plan, std::span<const PlannedStep> steps,
                        std::span<const StepCounts> counts, const Observations& observations,
                        ProbeReport probes,
                        google::protobuf::RepeatedPtrField<v1::StepReport>& entries,
                        v1::Report& report) {
  for (size_t i = 0; i < steps.size(); ++i) {
    RETURN_IF_ERROR(ReportStep(steps[i], counts[i], report.open(), *entries.Add()));
    if (probes == ProbeReport::kWarnings) {
      ReportProbes(plan, steps[i], observations.entries(), report);
    } else if (probes == ProbeReport::kSightings) {
      ReportSightings(steps[i], observations, report);
    }
    ReportWarnings(steps[i], counts[i].warnings, report);
    ReportLogs(steps[i], counts[i].logs, report);
    RETURN_IF_ERROR(
        ReportEach(plan, steps[i].inner, counts[i].inner, observations, probes, entries, report));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ReportSteps(const Plan& plan, std::span<const PlannedStep> steps, const Counts& counts,
                         ProbeReport probes,
                         google::protobuf::RepeatedPtrField<v1::StepReport>& entries,
                         v1::Report& report) {
  return ReportEach(plan, steps, counts.steps, counts.observations, probes, entries, report);
}

void ReportProbes(const Plan& plan, const PlannedStep& step,
                  std::span<const Observations::Entry> entries, v1::Report& report) {
  for (size_t i = step.first_probe; i < step.end_probe; ++i) {
    const Probe& probe = plan.probes[i];
    if (probe.always) AddWarning(step, probe.before, probe.before, 1, 0, report);
    const Observations::Entry& seen = entries[i];
    if (seen.saw_usual || seen.count == 0 || (probe.needs_hint && seen.hint.empty())) continue;
    const std::string opening =
        seen.count == 1 && !probe.before_one.empty()
            ? absl::StrCat(probe.before_one, "the only ", probe.noun)
            : probe.before + (probe.noun.empty() ? "" : Counted(seen.count, probe.noun));
    const std::string summary =
        absl::StrCat(probe.before, probe.noun.empty() ? "" : absl::StrCat("the ", probe.noun, "s"),
                     absl::StripSuffix(probe.after, ": "));
    AddWarning(step, summary, absl::StrCat(opening, probe.after, seen.hint),
               probe.noun.empty() ? 1 : seen.count, seen.position, report);
  }
}

void ReportWarnings(const PlannedStep& step, const Warnings& warnings, v1::Report& report) {
  for (const auto& [summary, entry] : warnings.entries())
    AddWarning(step, summary, summary + entry.detail, entry.count, entry.position, report);
}

void ReportLogs(const PlannedStep& step, const std::vector<Findings::Log>& logs,
                v1::Report& report) {
  for (const Findings::Log& log : logs) {
    if (report.logs_size() == Findings::kMaxLogs) return;
    v1::LogLine& line = *report.add_logs();
    line.set_step(step.label);
    line.set_position(std::max<int64_t>(log.position, 0));
    line.set_text(log.text);
  }
}

void ReportTotals(const Findings& findings, v1::Report& report) {
  for (const auto& [name, json] : findings.totals) {
    v1::Total& total = *report.add_totals();
    total.set_name(name);
    total.set_json(json);
  }
}

absl::Status CheckStrictly(const Plan& plan, const v1::Report& report) {
  if (!plan.pipeline.strict() || report.warnings().empty()) return absl::OkStatus();
  const v1::Warning& first = report.warnings(0);
  return Failure(
      {.kind = ProblemKind::kCheck,
       .message = absl::StrCat("the pipeline is `strict`, and has ",
                               Counted(report.warnings_size(), "warning"), ": ", first.step(),
                               first.step().empty() ? "" : ": ", first.message()),
       .step = first.step(),
       .position = static_cast<int64_t>(first.position())});
}

absl::Status CheckReport(const BoundJob& job, const v1::Report& report, const Limits& limits,
                         const Cancellation& cancellation) {
  const Plan& plan = job.plan();
  RETURN_IF_ERROR(CheckStrictly(plan, report));
  if (plan.checks.empty()) return absl::OkStatus();
  Evaluator evaluator(limits, cancellation, job.bindings());
  evaluator.observations() = Observations(plan.probes.size());
  FieldList fields;
  for (const v1::Total& total : report.totals()) {
    const Value value = evaluator.parser().Parse(total.json(), evaluator.arena());
    if (value.failed()) {
      return Failure(ProblemKind::kInput,
                     absl::StrCat("the total ", Code(total.name()),
                                  " is wrong: ", evaluator.parser().error().cause));
    }
    fields.push_back({Value::Text(total.name(), evaluator.arena()), value});
  }
  const Value totals = Value::Object(fields, evaluator.arena());
  for (const ExprPtr& check : plan.checks) {
    const Value holds = check->Test(totals, evaluator);
    RETURN_IF_ERROR(evaluator.aborted());
    if (holds.is_true()) continue;
    std::string message =
        absl::StrCat("the check ", Code(check->code()),
                     holds.failed() ? " failed: " + evaluator.cause() : " is false");
    for (const Field& total : fields) {
      if (absl::StrContains(check->code(), total.name.text())) {
        absl::StrAppend(&message, "; ", Code(total.name.text()), " is ", Excerpt(total.value));
      }
    }
    job.bindings().secrets.Hide(message);
    return Failure(ProblemKind::kCheck, message);
  }
  return absl::OkStatus();
}

}  // namespace sluice
