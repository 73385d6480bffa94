#pragma once

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/string_view.h"

namespace sluice {

using LogFields = std::vector<std::pair<absl::string_view, std::string>>;

// Writes one line of JSON to standard error, without the fields that are empty. Nothing from a
// record may go into it, nor a message that could quote one. It never waits: a line is dropped if
// too many are ahead of it, or if its write fails. Thread-safe.
void Log(absl::string_view level, absl::string_view message, const LogFields& fields = {});

// Gives the lines that are waiting a moment to be written, before the process exits.
void FlushLog();

uint64_t DroppedLogLines();

}  // namespace sluice
