#include "arch/linux/fence.h"

#include <linux/membarrier.h>
#include <sys/single_threaded.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/errno_guard.h"
#include "base/futex.h"

namespace dgcx::arch {
namespace {

bool membarrier(int command) {
  const ErrnoGuard errno_guard;
  return syscall(SYS_membarrier, command, 0, 0) == 0;
}

}  // namespace

void prepare_fences() {
  if (__libc_single_threaded != 0)
    g_kernel_fences = membarrier(MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED);
}

void heavy_fence() {
  std::atomic_thread_fence(std::memory_order_seq_cst);
  if (!g_kernel_fences || __libc_single_threaded != 0) return;
  if (membarrier(MEMBARRIER_CMD_PRIVATE_EXPEDITED)) return;
  // A sandbox has closed since. Stores that passed a light fence drain within microseconds.
  g_kernel_fences = false;
  const Duration end = now() + std::chrono::milliseconds(20);
  for (Duration left; (left = end - now()).count() > 0;) sleep_for(left);
}

}  // namespace dgcx::arch
