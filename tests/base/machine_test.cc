#include "base/machine.h"

#include <gtest/gtest.h>

#include <fstream>

namespace sluice {
namespace {

class MachineTest : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove_all(root_); }

  void Write(const std::string& path, const std::string& text) const {
    std::filesystem::create_directories((root_ / path).parent_path());
    std::ofstream(root_ / path) << text;
  }

  const std::filesystem::path root_ =
      testing::TempDir() + "sluice-machine-" + std::to_string(getpid());
};

TEST_F(MachineTest, TakesTheTightestLimitOfTheGroupAndItsAncestors) {
  Write("proc/self/cgroup", "0::/pod/app\n");
  Write("sys/fs/cgroup/pod/memory.max", "1048576\n");
  Write("sys/fs/cgroup/pod/app/memory.max", "max\n");
  Write("sys/fs/cgroup/pod/app/cpu.max", "50000 100000\n");
  EXPECT_EQ(AvailableMemory(root_), 1048576);
  EXPECT_EQ(AvailableCores(root_), 1);
}

TEST_F(MachineTest, ReadsVersionOneFromInsideAContainer) {
  Write("proc/self/cgroup", "5:memory:/docker/abc\n4:cpu,cpuacct:/docker/abc\n");
  Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "2097152\n");
  EXPECT_EQ(AvailableMemory(root_), 2097152);
}

TEST_F(MachineTest, FindsAVersionOneLimitOnAnAncestorOutsideTheContainer) {
  Write("proc/self/cgroup", "5:memory:/task/abc\n");
  Write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
  Write("sys/fs/cgroup/memory/memory.stat", "cache 4096\nhierarchical_memory_limit 3145728\n");
  EXPECT_EQ(AvailableMemory(root_), 3145728);
}

TEST_F(MachineTest, FallsBackToTheMachine) { EXPECT_GT(AvailableMemory(root_), 100'000'000); }

}  // namespace
}  // namespace sluice
