#pragma once

namespace sluice::script {

// Replaces the time zone rules that were built into ICU with the system's, which `format_time`
// uses. A zone that the system lacks, or whose rules ICU can't express, becomes unknown to `Intl`.
// Call it before anything uses ICU, and while files can still be read. False if ICU refused.
[[nodiscard]] bool UseSystemZones();

}  // namespace sluice::script
