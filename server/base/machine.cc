#include "base/machine.h"

#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

// The folders of this process's control group and its ancestors, in cgroup v2 or for v1's
// `controller`.
std::vector<fs::path> GroupFolders(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    const std::vector<std::string> parts = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (parts.size() != 3) continue;
    const bool is_v2 = parts[1].empty();
    if (!is_v2 && !absl::StrContains("," + parts[1] + ",", "," + controller + ",")) continue;
    folders.push_back(root / "sys/fs/cgroup" / (is_v2 ? "" : controller));
    for (const fs::path& name : fs::path(parts[2]).relative_path())
      folders.push_back(folders.back() / name);
  }
  return folders;
}

}  // namespace

size_t AvailableMemory(const fs::path& root) {
  size_t least = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  for (const fs::path& folder : GroupFolders(root, "memory")) {
    for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
      if (size_t limit = 0; std::ifstream(folder / name) >> limit) least = std::min(least, limit);
    }
    // In v1, this also has the limits of ancestors that a container can't see.
    std::ifstream statistics(folder / "memory.stat");
    std::string name;
    for (size_t value = 0; statistics >> name >> value;) {
      if (name == "hierarchical_memory_limit") least = std::min(least, value);
    }
  }
  return least;
}

size_t ResidentMemory() {
  size_t size = 0;
  size_t resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * sysconf(_SC_PAGESIZE);
}

size_t DescriptorLimit() {
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  return limit.rlim_cur;
}

void RaiseDescriptorLimit() {
  constexpr rlim_t kPlenty = 65536;
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = std::max(limit.rlim_cur, std::min(limit.rlim_max, kPlenty));
  setrlimit(RLIMIT_NOFILE, &limit);
}

size_t AvailableCores(const fs::path& root) {
  cpu_set_t cores;
  int64_t least = sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores)
                                                                  : sysconf(_SC_NPROCESSORS_ONLN);
  for (const fs::path& folder : GroupFolders(root, "cpu")) {
    int64_t quota = 0;
    int64_t period = 0;
    if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
      std::ifstream(folder / "cpu.cfs_quota_us") >> quota;
      std::ifstream(folder / "cpu.cfs_period_us") >> period;
    }
    if (quota > 0 && period > 0) least = std::min(least, (quota + period - 1) / period);
  }
  return std::max<int64_t>(least, 1);
}

}  // namespace sluice
