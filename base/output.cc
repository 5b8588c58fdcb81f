#include "base/output.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <csignal>
#include <cstdint>

#include "base/errno_guard.h"
#include "base/lines.h"
#include "base/math.h"
#include "base/text.h"

// System calls are made directly, since libc's signal functions may be wrapped.

namespace dgcx {
namespace {

// A set of signals as the kernel takes it.
using KernelSet = std::array<uint64_t, _NSIG / 64>;

constexpr uint64_t bit_of(int signal) { return uint64_t{1} << (signal - 1); }

constexpr KernelSet kWriteSignals{bit_of(SIGPIPE) | bit_of(SIGXFSZ)};

// A write signals its own thread, and that merges only with what is pending for the thread. Only
// /proc tells those from the signals that are pending for the whole process.
uint64_t pending_for_this_thread() {
  KernelSet set{};
  syscall(SYS_rt_sigpending, &set, sizeof set);
  uint64_t pending = set[0];
  if ((pending & kWriteSignals[0]) == 0) return 0;
  for_each_line("/proc/thread-self", "status", [&](std::string_view line) {
    if (take_until(line, "\t") == "SigPnd:")
      std::from_chars(line.data(), line.data() + line.size(), pending, 16);
  });
  return pending;
}

// The kernel takes the thread's own before the process's.
void discard(uint64_t signals) {
  for_each_bit(signals, [](size_t bit) {
    const KernelSet set{uint64_t{1} << bit};
    const timespec no_wait{};
    syscall(SYS_rt_sigtimedwait, &set, nullptr, &no_wait, sizeof set);
  });
}

}  // namespace

int write_output(int descriptor, std::string_view bytes) {
  const ErrnoGuard errno_guard;
  KernelSet mask{};
  syscall(SYS_rt_sigprocmask, SIG_BLOCK, &kWriteSignals, &mask, sizeof mask);
  const uint64_t was_pending = pending_for_this_thread();
  uint64_t suspects = 0;
  int error = 0;
  while (error == 0 && !bytes.empty()) {
    const long count = syscall(SYS_write, descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) error = errno;
    bytes.remove_prefix(std::max(count, 0L));
    // A pipe that breaks halfway signals too, though the call succeeds.
    if (!bytes.empty()) suspects |= bit_of(error == EFBIG ? SIGXFSZ : SIGPIPE);
  }
  if (suspects != 0) discard(suspects & pending_for_this_thread() & ~was_pending);
  syscall(SYS_rt_sigprocmask, SIG_SETMASK, &mask, nullptr, sizeof mask);
  return error;
}

}  // namespace dgcx
