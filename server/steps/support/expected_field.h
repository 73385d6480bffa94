#pragma once

#include <cstddef>
#include <string>

#include "expr/observations.h"
#include "expr/path.h"
#include "steps/step_builder.h"

namespace sluice {

// A field that a step expects the records to have. If none has it, there is a warning.
struct ExpectedField {
  // If it `may_be_absent`, that is only where a record has a name like it.
  ExpectedField(const std::string& source, StepBuilder& builder, bool may_be_absent = false)
      : path(builder.Field(source)),
        probe(builder.AddProbe(AbsenceProbe(source, "record", may_be_absent))) {}

  void Observe(bool is_there, Value record, Evaluator& evaluator) const {
    evaluator.observations().See(probe, is_there, [&] { return path.HintForMissing(record); });
  }

  Value Read(Value record, Evaluator& evaluator) const {
    const Value value = path.Read(record, evaluator);
    Observe(!value.is_missing(), record, evaluator);
    return value;
  }

  Path path;
  size_t probe;
};

}  // namespace sluice
