#include "base/futex.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>

#include "base/errno_guard.h"

namespace dgcx {

void futex_wait(const Futex& word, uint32_t expected) {
  const ErrnoGuard errno_guard;
  syscall(SYS_futex, &word, FUTEX_WAIT_PRIVATE, expected, nullptr);
}

bool futex_wait_for(const Futex& word, uint32_t expected, Duration timeout) {
  const ErrnoGuard errno_guard;
  const Duration end = now() + std::max(timeout, Duration{});
  const auto seconds = std::chrono::floor<std::chrono::seconds>(end);
  const timespec deadline{seconds.count(), (end - seconds).count()};
  long result = 0;
  do {
    result = syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, expected, &deadline, nullptr,
                     FUTEX_BITSET_MATCH_ANY);
  } while (result != 0 && errno == EINTR);
  return result == 0 || errno != ETIMEDOUT;
}

void futex_wake(Futex& word, int waiters) {
  const ErrnoGuard errno_guard;
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, waiters);
}

}  // namespace dgcx
