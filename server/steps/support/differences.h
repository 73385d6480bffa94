#pragma once

#include "expr/evaluator.h"
#include "record/field_set.h"
#include "record/fields.h"

namespace sluice {

// Appends the paths at which two objects differ, as text: those of `after` in its order, and then
// those that only `before` has. It goes into objects, but an array differs as a whole.
//
// The parts that `ignored` has whole are left out, and where it meets an array it goes on in each
// element. Nothing else may be deferred. False if the evaluator failed.
bool FindDifferences(Value before, Value after, const FieldSet& ignored, Evaluator& evaluator,
                     ValueList& paths);

}  // namespace sluice
