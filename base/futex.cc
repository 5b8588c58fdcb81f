#include "base/futex.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/errno_guard.h"

namespace dgcx {

void futex_wait(const Futex& word, uint32_t expected) {
  const ErrnoGuard errno_guard;
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, expected, nullptr);
}

bool futex_wait_for(const Futex& word, uint32_t expected, Duration timeout) {
  const ErrnoGuard errno_guard;
  const auto seconds = std::chrono::floor<std::chrono::seconds>(timeout);
  const timespec relative{seconds.count(), (timeout - seconds).count()};
  return syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, expected, &relative) == 0 ||
         errno != ETIMEDOUT;
}

void futex_wake(Futex& word, int waiters) {
  const ErrnoGuard errno_guard;
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, waiters);
}

}  // namespace dgcx
