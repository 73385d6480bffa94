#pragma once

#include <span>
#include <string>

namespace sluice::script {

// Whether a script's text shows that it carries nothing from one record to the next: it is a
// function alone, with no closure, name, global or parameter to keep state in. In doubt it is
// false. `scalar_params` are those that hold no object or array.
bool LooksStateless(const std::string& code, std::span<const std::string> scalar_params);

}  // namespace sluice::script
