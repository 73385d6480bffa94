#include "script/worker/confinement.h"

#include <sched.h>
#include <seccomp.h>
#include <unistd.h>

#include <cerrno>
#include <memory>

namespace sluice::script {

bool Confine() {
  // Refusing, not killing: the engine looks for files that it can do without.
  const std::unique_ptr<void, decltype(&seccomp_release)> filter(
      seccomp_init(SCMP_ACT_ERRNO(EACCES)), seccomp_release);
  bool ok = filter != nullptr && seccomp_attr_set(filter.get(), SCMP_FLTATR_CTL_TSYNC, 1) == 0;
  const auto add = [&](uint32_t action, const char* name, auto... conditions) {
    ok = ok && seccomp_rule_add(filter.get(), action, seccomp_syscall_resolve_name(name),
                                sizeof...(conditions), conditions...) == 0;
  };
  for (const char* name : {"read",          "write",
                           "close",         "poll",
                           "ppoll",         "restart_syscall",
                           "brk",           "mmap",
                           "munmap",        "mremap",
                           "mprotect",      "madvise",
                           "futex",         "membarrier",
                           "sched_yield",   "set_robust_list",
                           "rseq",          "getpid",
                           "gettid",        "getrandom",
                           "clock_gettime", "gettimeofday",
                           "nanosleep",     "clock_nanosleep",
                           "rt_sigaction",  "rt_sigprocmask",
                           "rt_sigreturn",  "rt_sigsuspend",
                           "sigaltstack",   "exit",
                           "exit_group"}) {
    add(SCMP_ACT_ALLOW, name);
  }
  // Threads, but no processes. A filter can't see the flags of clone3, so the C library must fall
  // back.
  add(SCMP_ACT_ALLOW, "clone", scmp_arg_cmp{0, SCMP_CMP_MASKED_EQ, CLONE_THREAD, CLONE_THREAD});
  add(SCMP_ACT_ERRNO(ENOSYS), "clone3");
  // The collector pauses this process's threads with signals, and asks where their stacks are.
  add(SCMP_ACT_ALLOW, "tgkill", scmp_arg_cmp{0, SCMP_CMP_EQ, static_cast<scmp_datum_t>(getpid())});
  add(SCMP_ACT_ALLOW, "sched_getaffinity");
  return ok && seccomp_load(filter.get()) == 0;
}

}  // namespace sluice::script
