#pragma once

#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"

namespace sluice {

using LogFields = std::vector<std::pair<absl::string_view, std::string>>;

// Writes one line of JSON to standard error, without the fields that are empty. Nothing from a
// record may go into it, nor a message that could quote one. Thread-safe.
void Log(absl::string_view level, absl::string_view message, const LogFields& fields = {});

}  // namespace sluice
