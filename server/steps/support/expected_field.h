#pragma once

#include <cstddef>
#include <string>

#include "expr/observations.h"
#include "expr/path.h"
#include "steps/step_builder.h"

namespace sluice {

// A field that a step expects the records to have. If none has it, there is a warning.
struct ExpectedField {
  ExpectedField(const std::string& source, StepBuilder& builder)
      : path(builder.Field(source)),
        probe(builder.AddProbe(AbsenceProbe(source, "record", /*needs_hint=*/false))) {}

  Value Read(Value record, Evaluator& evaluator) const {
    const Value value = path.Read(record, evaluator);
    evaluator.observations().See(probe, !value.is_missing(),
                                 [&] { return path.HintForMissing(record); });
    return value;
  }

  Path path;
  size_t probe;
};

}  // namespace sluice
