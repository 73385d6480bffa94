// What each step reads of a record, and the shape of its results.
#pragma once

#include <string>

#include "sluice/v1/steps.pb.h"
#include "typing/reader.h"
#include "typing/shape.h"

namespace sluice::typing {

// The rest of the pipeline, as a step sees it.
class Surroundings {
 public:
  virtual ~Surroundings() = default;

  // The shape of its rows.
  virtual Shape Table(const std::string& name) = 0;
  // Takes the shape of the records that the step sends to a named output. `name` may be empty.
  virtual void Output(const std::string& name, const Shape& record) = 0;
  // The shape of what the steps inside `step` make of the elements of `parent`.
  virtual Shape Inside(const v1::Step& step, const Shape& element, const Shape& parent) = 0;
};

// A step that this doesn't know gives an unknown shape.
Shape ShapeAfter(const v1::Step& step, const Shape& record, Reader& reader,
                 Surroundings& surroundings);

// False if it may drop some records because of what they hold.
bool PassesEveryRecord(const v1::Step& step);

}  // namespace sluice::typing
