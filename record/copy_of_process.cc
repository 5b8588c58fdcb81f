#include "record/copy_of_process.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "arch/linux/signals.h"

namespace dgcx::record {

bool CopyOfProcess::start(int descriptor, FunctionRef<int()> work) {
  const pid_t parent = getpid();
  // None of the program's handlers may run in it.
  const arch::SignalMask mask = arch::change_signal_mask(SIG_SETMASK, arch::all_signals());
  child_ = static_cast<pid_t>(syscall(SYS_clone, CLONE_UNTRACED, 0, 0, 0, 0));
  if (child_ != 0) {
    arch::change_signal_mask(SIG_SETMASK, mask);
    return child_ > 0;
  }
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (syscall(SYS_getppid) != parent) syscall(SYS_exit_group, ESRCH);
  // The program's peers must see its connections close when it closes them.
  if (descriptor != 0) syscall(SYS_close_range, 0, descriptor - 1, 0);
  syscall(SYS_close_range, descriptor + 1, ~0U, 0);
  const long score = syscall(SYS_openat, AT_FDCWD, "/proc/self/oom_score_adj", O_WRONLY);
  syscall(SYS_write, score, "1000", 4);
  prctl(PR_SET_DUMPABLE, 0);
  prctl(PR_SET_NAME, "dgcx-snapshot");
  for (const int error = work();;) syscall(SYS_exit_group, error);
}

std::optional<int> CopyOfProcess::wait() const {
  int status = 0;
  while (syscall(SYS_wait4, child_, &status, __WCLONE, nullptr) < 0) {
    if (errno != EINTR) return {};
  }
  return WIFEXITED(status) ? std::optional(WEXITSTATUS(status)) : std::nullopt;
}

}  // namespace dgcx::record
