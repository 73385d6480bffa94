#pragma once

#include <cstddef>

#include "typing/findings.h"
#include "typing/reader.h"
#include "typing/shape.h"

namespace sluice::typing {

// The records of a stream, between two steps.
struct Records {
  Shape shape;
  // The turn of the last step that chose among them. It may have dropped all those in which an
  // earlier step left a certain field or text.
  size_t last_choice = 0;
};

// Refuses the fields that `type` lacks, and the texts that its enums lack. `site` is for the fields
// that no step asked for. Of those, one that may be unset is left to each record.
void CheckResults(const Records& results, const Descriptor& type, const Site& site, Reader& reader);

}  // namespace sluice::typing
