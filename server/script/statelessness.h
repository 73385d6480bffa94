#pragma once

#include "absl/strings/string_view.h"

namespace sluice::script {

// Whether a script's text shows that it carries nothing from one record to the next, whatever the
// records and the parameters are. In doubt it is false.
bool LooksStateless(absl::string_view code);

}  // namespace sluice::script
