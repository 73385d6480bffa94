#include "cli/ledger.h"

#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "base/limits.h"
#include "base/wording.h"
#include "cli/text_table.h"

namespace sluice {
namespace {

// Those of derived tables, then the pipeline's own.
std::vector<const v1::StepReport*> AllSteps(const v1::Report& report) {
  std::vector<const v1::StepReport*> steps;
  for (const v1::TableReport& table : report.tables())
    steps.insert(steps.end(), table.steps().pointer_begin(), table.steps().pointer_end());
  steps.insert(steps.end(), report.steps().pointer_begin(), report.steps().pointer_end());
  return steps;
}

std::vector<Cell> RowOf(const v1::StepReport& step) {
  std::vector<Cell> row = {{Printable(step.step())}};
  for (const uint64_t count : {step.records_in(), step.used(), step.filtered(), step.unmatched(),
                               step.duplicates(), step.rejected(), step.records_out()}) {
    row.push_back({absl::StrCat(count), true});
  }
  const double milliseconds =
      static_cast<double>(step.time().seconds()) * 1e3 + step.time().nanos() / 1e6;
  row.push_back({absl::StrFormat("%.1f ms", milliseconds), true});
  if (step.held() > 0) row.push_back({absl::StrCat("holds ", step.held())});
  if (step.spilled_bytes() > 0)
    row.push_back({absl::StrCat("spilled ", (step.spilled_bytes() + kMiB - 1) / kMiB, " MiB")});
  return row;
}

std::string FormatLogs(const google::protobuf::RepeatedPtrField<v1::LogLine>& lines) {
  std::string text;
  for (const v1::LogLine& line : lines) {
    absl::StrAppend(&text, "log: ", Printable(line.step()), ", position ", line.position(), ": ",
                    Printable(line.text()), "\n");
  }
  return text;
}

}  // namespace

std::string FormatLedger(const v1::Report& report) {
  std::vector<std::vector<Cell>> rows = {{{"step"}}};
  for (const char* heading :
       {"in", "used", "filtered", "unmatched", "duplicates", "rejected", "out", "time"}) {
    rows[0].push_back({heading, true});
  }
  for (const v1::StepReport* step : AllSteps(report)) rows.push_back(RowOf(*step));
  std::string text = absl::StrCat(FormatTable(rows), Counted(report.records_in(), "record"), " in");
  if (report.rejected_input() > 0)
    absl::StrAppend(&text, " (", report.rejected_input(), " malformed)");
  absl::StrAppend(&text, ", ", report.records_out(), " out");
  for (const v1::OutputReport& output : report.outputs())
    absl::StrAppend(&text, ", ", output.records(), " to ", Code(output.name()));
  text += '\n';
  for (const v1::Total& total : report.totals()) {
    absl::StrAppend(&text, Printable(total.name()), " = ", Printable(Shorten(total.json(), 200)),
                    "\n");
  }
  return text;
}

std::string FormatTrace(const v1::Report& report) {
  std::string text;
  for (const v1::StepReport* step : AllSteps(report)) {
    absl::StrAppend(&text, "after ", Printable(step->step()), ", ", step->trace_size(), " of ",
                    Counted(step->records_out(), "record"), ":\n");
    for (const std::string& json : step->trace())
      absl::StrAppend(&text, "  ", Printable(json), "\n");
  }
  return text;
}

std::string FormatWarnings(const v1::Report& report) {
  std::string text = FormatLogs(report.logs());
  for (const v1::Warning& warning : report.warnings()) {
    absl::StrAppend(&text, "warning: ", Printable(warning.step()),
                    warning.step().empty() ? "" : ": ", Printable(warning.message()));
    if (warning.position() > 0) {
      absl::StrAppend(&text, " (",
                      warning.count() == 1 ? "" : absl::StrCat(warning.count(), " times, first "),
                      "at position ", warning.position(), ")");
    }
    text += '\n';
  }
  if (report.rejected() > 0)
    absl::StrAppend(&text, "warning: ", Counted(report.rejected(), "record"),
                    " went to `rejects`\n");
  return text;
}

std::string FormatLastLines(const v1::Problem& problem) {
  std::string text;
  absl::string_view step;
  for (const v1::TraceLine& line : problem.trace()) {
    if (line.step() != step) absl::StrAppend(&text, "after ", Printable(line.step()), ":\n");
    step = line.step();
    absl::StrAppend(&text, "  ", Printable(line.json()), "\n");
  }
  return text + FormatLogs(problem.logs());
}

}  // namespace sluice
