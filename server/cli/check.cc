#include <algorithm>
#include <iostream>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "base/wording.h"
#include "cli/commands.h"
#include "cli/connect.h"
#include "cli/text_table.h"
#include "codec/typed/messages.h"
#include "pipeline/proto_files.h"

namespace sluice {
namespace {

std::string DescribeScope(const v1::StepSummary& step) {
  const std::string keys = Printable(absl::StrJoin(step.keys(), ", "));
  switch (step.scope()) {
    case v1::SCOPE_RECORD:
      return "each record";
    case v1::SCOPE_COUNTED:
      return "each record and its index";
    case v1::SCOPE_KEYED:
      return "records by " + keys;
    case v1::SCOPE_RANGED:
      return "ranges of " + keys;
    default:
      return "all records";
  }
}

std::string DescribeState(const v1::StepSummary& step) {
  switch (step.state()) {
    case v1::STEP_STATE_BOUNDED:
      return "bounded";
    case v1::STEP_STATE_PER_KEY:
      return "unbounded: grows with keys";
    case v1::STEP_STATE_PER_RECORD:
      return "unbounded: grows with records";
    case v1::STEP_STATE_OPAQUE:
      return "unknown, and can't be saved";
    default:
      return "none";
  }
}

void AddInnerRows(const v1::StepSummary& outer, std::vector<std::vector<Cell>>& rows) {
  for (const v1::StepSummary& step : outer.steps()) {
    rows.push_back({{Printable(step.step())},
                    {step.gathers() ? "gathers" : "streams"},
                    {DescribeScope(step) + ", within one array"},
                    {DescribeState(step)}});
    AddInnerRows(step, rows);
  }
}

std::string DescribePlan(const v1::CheckResponse& plan) {
  std::vector<std::vector<Cell>> rows = {{{"step"}, {"runs"}, {"works on"}, {"state"}}};
  for (const v1::StepSummary& step : plan.steps()) {
    rows.push_back({{Printable(step.step())},
                    {step.gathers() ? "gathers" : "streams"},
                    {DescribeScope(step)},
                    {DescribeState(step)}});
    AddInnerRows(step, rows);
  }
  std::string text = FormatTable(rows);
  if (!plan.description().empty())
    text.insert(0, Printable(absl::StripTrailingAsciiWhitespace(plan.description())) + "\n");
  for (const v1::StepSummary& step : plan.steps()) {
    if (!step.passes().empty())
      absl::StrAppend(&text,
                      Printable(absl::StrCat(step.step(), " ", absl::StrJoin(step.passes(), "; "))),
                      "\n");
  }
  std::vector<std::string> params;
  for (const v1::NamedValue& param : plan.params()) {
    Arena arena;
    std::string value = " = " + Excerpt(FromProto(param.value(), arena).value_or(Value()));
    if (std::ranges::count(plan.secret_params(), param.name()) > 0) value = " (secret)";
    if (std::ranges::count(plan.required_params(), param.name()) > 0) value = " (required)";
    params.push_back(param.name() + value);
  }
  const auto add_list = [&](absl::string_view title, const auto& names) {
    if (!names.empty())
      absl::StrAppend(&text, title, ": ", Printable(absl::StrJoin(names, ", ")), "\n");
  };
  add_list("tables to send", plan.tables());
  add_list("parameters", params);
  add_list("named outputs", plan.outputs());
  return text;
}

int CheckFile(const std::string& path, const CheckOptions& options, const std::string& descriptors,
              const client::Client& client) {
  absl::StatusOr<v1::Job> job = JobFromFile(path, options.target.embedded.limits);
  if (job.ok()) job->set_descriptors(descriptors);
  const absl::StatusOr<v1::CheckResponse> plan = job.ok() ? client.Check(*job) : job.status();
  if (!plan.ok()) return Conclude(plan.status());
  if (!plan->problems().empty()) return Conclude(*plan);
  std::cout << Printable(path) << " is valid\n"
            << DescribePlan(*plan) << (&path == &options.pipelines.back() ? "" : "\n");
  return 0;
}

}  // namespace

int CheckCommand(const CheckOptions& options) {
  const absl::StatusOr<std::string> descriptors =
      ReadProtoFiles(options.protos.files, options.protos.paths);
  if (!descriptors.ok()) return Conclude(descriptors.status());
  const absl::StatusOr<Connected> connected = Connect(options.target);
  if (!connected.ok()) return Conclude(connected.status());
  int code = 0;
  for (const std::string& path : options.pipelines)
    code = std::max(code, CheckFile(path, options, *descriptors, connected->client));
  return code;
}

}  // namespace sluice
