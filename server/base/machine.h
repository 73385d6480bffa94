// What this process may use of the machine, within its container's limits.
#pragma once

#include <cstddef>
#include <filesystem>

namespace sluice {

// `root` stands for `/`, under which /proc/self/cgroup and /sys/fs/cgroup are read.
size_t AvailableMemory(const std::filesystem::path& root = "/");
size_t AvailableCores(const std::filesystem::path& root = "/");

// What it has in use now.
size_t ResidentMemory();

// How many files and connections it may have open: `ulimit -n`.
size_t DescriptorLimit();
// Lifts that from the usual 1,024, as far as the hard limit allows.
void RaiseDescriptorLimit();

}  // namespace sluice
