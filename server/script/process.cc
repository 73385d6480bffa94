#include "script/process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/str_cat.h"
#include "base/wording.h"
#include "base/worker_pool.h"

namespace sluice::script {
namespace {

// Beside the server's own program, in the build tree as in an installation.
std::string WorkerPath() {
  std::error_code error;
  return std::filesystem::read_symlink("/proc/self/exe", error).parent_path().parent_path() /
         "libexec/sluice/sluice-script";
}

absl::Status Trouble(int error) {
  return absl::InternalError(absl::StrCat("can't start ", Printable(WorkerPath()), ": ",
                                          std::generic_category().message(error)));
}

// Whether a process gets this signal from its own faults.
bool IsCrash(int signal) {
  constexpr std::array kSignals = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGSYS, SIGTRAP};
  return std::ranges::find(kSignals, signal) != kSignals.end();
}

// Starts the worker with no environment, and no descriptors but these two. Returns an errno, or 0.
int Launch(int channel, int board, const Limits& limits, pid_t& pid) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  // By way of numbers past both, so that neither overwrites the other.
  const int spare = std::max({channel, board, kBoardFile}) + 1;
  posix_spawn_file_actions_adddup2(&actions, board, spare);
  posix_spawn_file_actions_adddup2(&actions, channel, kChannel);
  posix_spawn_file_actions_adddup2(&actions, spare, kBoardFile);
  posix_spawn_file_actions_addclosefrom_np(&actions, kBoardFile + 1);
  for (int standard = 0; standard < kChannel; ++standard)
    posix_spawn_file_actions_addopen(&actions, standard, "/dev/null", O_RDWR, 0);
  posix_spawn_file_actions_addchdir_np(&actions, "/");

  // In a session of its own, a terminal's Ctrl-C leaves it to finish the server's last calls.
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);

  std::string path = WorkerPath();
  std::string memory = absl::StrCat(std::min<size_t>(limits.script_memory, 2 * kGiB));
  const std::array<char*, 3> arguments = {path.data(), memory.data(), nullptr};
  const std::array<char*, 1> environment = {nullptr};
  const int error =
      posix_spawn(&pid, path.c_str(), &actions, &attributes, arguments.data(), environment.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

}  // namespace

absl::StatusOr<std::unique_ptr<Process>> Process::Spawn(const Limits& limits) {
  std::unique_ptr<Process> process(new Process(limits.MaxMessage()));
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return Trouble(errno);
  process->channel_ = ends[0];
  const int board = memfd_create("sluice-script", MFD_CLOEXEC);
  const absl::Cleanup close_workers_ends = [&] {
    close(ends[1]);
    close(board);
  };
  if (board < 0 || ftruncate(board, sizeof(Board)) != 0) return Trouble(errno);
  void* memory = mmap(nullptr, sizeof(Board), PROT_READ, MAP_SHARED, board, 0);
  if (memory == MAP_FAILED) return Trouble(errno);
  process->board_ = static_cast<const Board*>(memory);
  if (const int error = Launch(ends[1], board, limits, process->pid_); error != 0)
    return Trouble(error);
  return process;
}

Process::~Process() {
  if (pid_ > 0) {
    kill(pid_, SIGKILL);
    const WorkerPool::Blocking blocking;
    TEMP_FAILURE_RETRY(waitpid(pid_, nullptr, 0));
  }
  if (board_ != nullptr) munmap(const_cast<Board*>(board_), sizeof(Board));
  if (channel_ >= 0) close(channel_);
}

void Process::Send(Type type, uint64_t number, absl::string_view text) {
  const Header header{type, static_cast<uint32_t>(text.size()), number};
  const std::string message =
      absl::StrCat(absl::string_view(reinterpret_cast<const char*>(&header), sizeof header), text);
  for (absl::string_view rest = message; !rest.empty() && !hung_up_;) {
    const ssize_t count = send(channel_, rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) {
      rest.remove_prefix(count);
      continue;
    }
    if (errno != EAGAIN) return;
    const WorkerPool::Blocking blocking;
    pollfd channel{.fd = channel_, .events = POLLIN | POLLOUT};
    if (poll(&channel, 1, -1) > 0 && (channel.revents & POLLIN) != 0) ReadSome();
    if (received_.size() - taken_ > 2 * max_answer_)
      return Kill("gave results larger than --max-record");
  }
}

void Process::ReadSome() {
  constexpr size_t kReadBytes = 128 * kKiB;
  received_.erase(0, std::exchange(taken_, 0));
  const size_t before = received_.size();
  received_.resize(before + kReadBytes);
  ssize_t count = recv(channel_, received_.data() + before, kReadBytes, MSG_DONTWAIT);
  if (count < 0 && errno == EAGAIN) {
    const WorkerPool::Blocking blocking;
    count = TEMP_FAILURE_RETRY(recv(channel_, received_.data() + before, kReadBytes, 0));
  }
  received_.resize(before + std::max<ssize_t>(count, 0));
  hung_up_ = count <= 0;
}

std::optional<Header> Process::HeaderAtFront() const {
  Header header{};
  if (received_.size() - taken_ < sizeof header) return std::nullopt;
  std::memcpy(&header, received_.data() + taken_, sizeof header);
  return header;
}

std::optional<Answer> Process::Receive() {
  while (true) {
    const std::optional<Header> header = HeaderAtFront();
    if (header && header->size <= received_.size() - taken_ - sizeof(Header)) {
      const absl::string_view text(received_.data() + taken_ + sizeof(Header), header->size);
      taken_ += sizeof(Header) + text.size();
      // The board may repeat what was sent just before the end.
      if (header->number != answers_) continue;
      ++answers_;
      return Answer{header->type, text};
    }
    if (header && header->size > max_answer_) {
      Kill("gave a result larger than --max-record");
      return std::nullopt;
    }
    if (!hung_up_) {
      ReadSome();
    } else if (!std::exchange(board_read_, true)) {
      received_.assign(board_->unsent.data(),
                       std::min<size_t>(board_->unsent_size, board_->unsent.size()));
      taken_ = 0;
    } else {
      return std::nullopt;
    }
  }
}

bool Process::HasNews() const {
  pollfd channel{.fd = channel_, .events = POLLIN};
  return hung_up_ || taken_ != received_.size() || poll(&channel, 1, 0) != 0;
}

bool Process::IsQuiet() const {
  const std::lock_guard lock(mutex_);
  return !cause_ && !HasNews();
}

absl::StatusOr<std::string> Process::CauseOfDeath() {
  // It may only have closed its channel.
  kill(pid_, SIGKILL);
  siginfo_t end{};
  const WorkerPool::Blocking blocking;
  TEMP_FAILURE_RETRY(waitid(P_PID, pid_, &end, WEXITED | WNOWAIT));
  const std::lock_guard lock(mutex_);
  if (cause_) return *cause_;
  const bool exited = end.si_code == CLD_EXITED;
  const std::string how =
      absl::StrCat(exited ? "exited with status " : "was killed by signal ", end.si_status);
  // A script may crash the engine, and would do so again. It can't while the worker waits.
  if (exited || (IsCrash(end.si_status) && ticket() != 0))
    return "lost its worker process, which " + how;
  return absl::UnavailableError(
      absl::StrCat("a script's worker process ", how, "; send the data set again"));
}

size_t Process::Memory() const {
  size_t size = 0;
  size_t resident = 0;
  size_t shared = 0;
  std::ifstream(absl::StrCat("/proc/", pid_, "/statm")) >> size >> resident >> shared;
  return (resident - std::min(shared, resident)) * sysconf(_SC_PAGESIZE);
}

void Process::Kill(absl::StatusOr<std::string> cause) {
  const std::lock_guard lock(mutex_);
  if (!cause_) cause_.emplace(std::move(cause));
  kill(pid_, SIGKILL);
}

}  // namespace sluice::script
