#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "engine/exec/execution.h"
#include "engine/output/outlet.h"
#include "store/tables/table.h"

namespace sluice {

// Fills `table` by running the steps of `context`, which are those of `planned`. Their named
// outputs and rejects go to `outlet`.
absl::StatusOr<Counts> DeriveTable(const PlannedTable& planned, const Execution::Context& context,
                                   Outlet& outlet, Table& table);

}  // namespace sluice
