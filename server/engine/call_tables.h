#pragma once

#include <map>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "engine/job.h"
#include "engine/table_loader.h"
#include "sluice/v1/report.pb.h"

namespace sluice {

// The tables that a call sends. Each stays until it is sent again.
class CallTables {
 public:
  explicit CallTables(Resources resources) : resources_(std::move(resources)) {}

  absl::Status Add(const Batch& batch, const BoundJob& job);

  // Ends those that came. Adds to `tables`, and to the report, each that the plan needs from the
  // call or the server.
  absl::Status Seal(const BoundJob& job, Tables& tables, v1::Report& report);

 private:
  Resources resources_;
  // Those that each table was read with, which its rows refer to, even after a reload.
  std::map<std::string, JobTypes> types_;
  std::map<std::string, TableLoader> incoming_;
  Tables sent_;
};

}  // namespace sluice
