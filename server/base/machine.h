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

}  // namespace sluice
