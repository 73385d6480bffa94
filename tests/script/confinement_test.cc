#include "script/worker/confinement.h"

#include <fcntl.h>
#include <gtest/gtest.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

namespace sluice::script {
namespace {

// Exits with 0 if `attempt` fails with EACCES once this process is confined.
template <typename Attempt>
void AttemptConfined(Attempt attempt) {
  const bool denied = Confine() && attempt() == -1 && errno == EACCES;
  syscall(SYS_exit_group, denied ? 0 : 1);
}

TEST(ConfinementDeathTest, DeniesFilesSocketsProgramsAndSignals) {
  const auto denied = testing::ExitedWithCode(0);
  const pid_t parent = getpid();
  EXPECT_EXIT(AttemptConfined([] { return open("/dev/null", O_RDONLY); }), denied, "");
  EXPECT_EXIT(AttemptConfined([] { return socket(AF_UNIX, SOCK_STREAM, 0); }), denied, "");
  EXPECT_EXIT(AttemptConfined([] { return execl("/bin/false", "false", nullptr); }), denied, "");
  EXPECT_EXIT(AttemptConfined([] { return syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0); }), denied, "");
  EXPECT_EXIT(AttemptConfined([&] { return syscall(SYS_tgkill, parent, parent, 0); }), denied, "");
  // What is allowed is not taken for denied.
  EXPECT_EXIT(AttemptConfined([] { return getpid(); }), testing::ExitedWithCode(1), "");
}

}  // namespace
}  // namespace sluice::script
