#pragma once

namespace sluice::script {

// Takes from every thread of this process, for good, all system calls but those for computing,
// threads and the descriptors that it has. False if the kernel refused.
[[nodiscard]] bool Confine();

}  // namespace sluice::script
