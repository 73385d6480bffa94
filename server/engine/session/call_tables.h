#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "engine/catalogue/job.h"
#include "engine/catalogue/table_loader.h"
#include "sluice/v1/report.pb.h"

namespace sluice {

// The tables that a call sends. Each stays until it is sent again.
class CallTables {
 public:
  explicit CallTables(Resources resources) : resources_(std::move(resources)) {}

  absl::Status Add(const Batch& batch, const BoundJob& job, const Snapshot& snapshot);

  // Before a data set: ends those that came. Adds to `tables`, and to the report, each that the
  // plan needs from the call or the server.
  absl::Status Seal(const BoundJob& job, Tables& tables, v1::Report& report);
  // During one: ends those that came, and returns the ones that the plan needs.
  absl::StatusOr<Tables> SealAgain(const Plan& plan, v1::Report& report);

 private:
  // Returns the names of those that came.
  absl::StatusOr<std::vector<std::string>> EndIncoming(const Plan& plan, v1::Report& report);

  Resources resources_;
  // Those that each table was read with, which its rows refer to, even after a reload.
  std::map<std::string, JobTypes> types_;
  // Those of the tables that were replaced, whose rows the data set's steps may still hold.
  std::vector<JobTypes> earlier_types_;
  std::map<std::string, TableLoader> incoming_;
  Tables sent_;
};

}  // namespace sluice
