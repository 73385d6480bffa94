#include "engine/session/call_tables.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "base/status_macros.h"
#include "base/wording.h"
#include "engine/exec/report.h"

namespace sluice {

absl::Status CallTables::Add(const Batch& batch, const BoundJob& job, const Snapshot& snapshot) {
  const std::string& name = batch.name;
  const bool in_pipeline = std::ranges::count(job.plan().tables, name, &PlannedTable::name) > 0;
  if (in_pipeline || snapshot.tables.contains(name)) {
    return Failure(ProblemKind::kInput,
                   absl::StrCat("the table ", Code(name), " is defined ",
                                in_pipeline ? "in the pipeline" : "by the server",
                                ", so a call can't send it"));
  }
  sent_.erase(name);
  const auto [place, is_new] =
      incoming_.try_emplace(name, name, resources_, /*is_shared=*/false,
                            InputType{.message = job.types().OfInput(name),
                                      .options = ReadOptions::Of(job.plan().pipeline, name)});
  if (is_new) {
    if (!job.plan().searched_tables.contains(name)) place->second.KeepRowsUndecoded();
    JobTypes earlier = std::exchange(types_[name], job.types());
    if (earlier.sent() != job.types().sent() || earlier.servers() != job.types().servers())
      earlier_types_.push_back(std::move(earlier));
  }
  if (sent_.size() + incoming_.size() > resources_.limits.max_steps) {
    return Failure(ProblemKind::kLimit, absl::StrCat("the call has more tables than --max-steps (",
                                                     resources_.limits.max_steps, ")"));
  }
  return place->second.Add(batch);
}

absl::StatusOr<std::vector<std::string>> CallTables::EndIncoming(const Plan& plan,
                                                                 v1::Report& report) {
  std::vector<std::string> names;
  for (auto& [name, loader] : incoming_) {
    names.push_back(name);
    ASSIGN_OR_RETURN(sent_[name], loader.Finish());
    // What was said of its earlier rows no longer holds.
    const std::string label = absl::StrCat("table ", Printable(name));
    const std::string unused =
        absl::StrCat("the table ", Code(name), " was sent, but the pipeline doesn't use it");
    auto& said = *report.mutable_warnings();
    said.erase(std::remove_if(said.begin(), said.end(),
                              [&](const v1::Warning& warning) {
                                return warning.step() == label || warning.summary() == unused;
                              }),
               said.end());

    Warnings warnings;
    loader.Warn(warnings);
    ReportWarnings({.label = label}, warnings, report);
    if (std::ranges::count(plan.outside_tables, name) > 0) continue;
    v1::Warning& warning = *report.add_warnings();
    warning.set_message(unused);
    warning.set_summary(unused);
    warning.set_count(1);
  }
  incoming_.clear();
  return names;
}

absl::StatusOr<Tables> CallTables::SealAgain(const Plan& plan, v1::Report& report) {
  ASSIGN_OR_RETURN(const std::vector<std::string> names, EndIncoming(plan, report));
  Tables needed;
  for (const std::string& name : names) {
    if (std::ranges::count(plan.outside_tables, name) > 0) needed[name] = sent_.at(name);
  }
  return needed;
}

absl::Status CallTables::Seal(const BoundJob& job, Tables& tables, v1::Report& report) {
  const std::vector<std::string>& needed = job.plan().outside_tables;
  earlier_types_.clear();
  ASSIGN_OR_RETURN(std::vector<std::string> unused, EndIncoming(job.plan(), report));
  std::erase_if(unused,
                [&](const std::string& name) { return std::ranges::count(needed, name) > 0; });
  for (const std::string& name : needed) {
    v1::TableReport& entry = *report.add_tables();
    entry.set_name(name);
    if (const auto own = job.snapshot().tables.find(name); own != job.snapshot().tables.end()) {
      ASSIGN_OR_RETURN(tables[name], RowsOf(own->second.value, job.plan()));
      entry.set_version(own->second.version);
    } else if (const auto sent = sent_.find(name); sent != sent_.end()) {
      tables[name] = sent->second;
    } else {
      return Failure(ProblemKind::kNotFound,
                     absl::StrCat("the pipeline needs the table ", Code(name),
                                  ", which was not sent and is not the server's",
                                  unused.empty() ? "" : "; the call sent " + CodeList(unused)));
    }
  }
  return absl::OkStatus();
}

}  // namespace sluice
