// The part of a saved state that lists the steps: what each one is, and what it has counted.
#pragma once

#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "engine/exec/counts.h"
#include "engine/plan/plan.h"
#include "state/state_reader.h"
#include "state/state_writer.h"
#include "store/tables/table.h"

namespace sluice {

// Fails, naming the step, if one can't be saved.
absl::Status CheckCanBeSaved(const Plan& plan);

// `counts` are those of the plan's own steps, and have no secret.
void SaveSteps(const Plan& plan, const Counts& counts, StateWriter& state);

// Fails, naming the step, unless those that keep state are the plan's. Any other step that has
// changed starts from nothing.
absl::StatusOr<Counts> RestoreSteps(const Plan& plan, StateReader& state);

// The SHA-256 of its rows as JSON Lines.
absl::StatusOr<std::string> DigestOf(const Table& table, Evaluator& evaluator);
// That of all that the plan derives its own tables from. Empty if deriving them can't add to any
// output.
absl::StatusOr<std::string> DigestOfDerivation(const Plan& plan, const Tables& tables,
                                               Evaluator& evaluator);

}  // namespace sluice
