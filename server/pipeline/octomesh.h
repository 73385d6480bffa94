#pragma once

#include "absl/status/statusor.h"
#include "pipeline/source.h"
#include "pipeline/yaml.h"

namespace sluice {

// Turns an OctoMesh file, whose top level is `transformations`, into a pipeline of `pivot` steps
// that still points to the same places. Any other file is returned as it is.
absl::StatusOr<YamlPtr> TranslateOctoMesh(const YamlPtr& root, const Source& source);

}  // namespace sluice
