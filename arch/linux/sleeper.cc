#include "arch/linux/sleeper.h"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>

#include "arch/linux/proc_path.h"
#include "base/errno_guard.h"
#include "base/text.h"

namespace dgcx::arch {
namespace {

constexpr long kEpollPwait2 = 441;  // Older headers lack it.

// clang-format off
constexpr long kWaits[] = {
#ifdef SYS_poll  // Newer CPUs have only the general forms.
    SYS_poll, SYS_select, SYS_epoll_wait,
#endif
    SYS_ppoll, SYS_pselect6, SYS_epoll_pwait, kEpollPwait2, SYS_nanosleep, SYS_clock_nanosleep,
    SYS_accept, SYS_accept4, SYS_connect, SYS_recvfrom, SYS_recvmsg, SYS_recvmmsg, SYS_sendto,
    SYS_sendmsg, SYS_sendmmsg, SYS_rt_sigsuspend, SYS_rt_sigtimedwait, SYS_restart_syscall};
// clang-format on

// "running", "-1 SP PC", or "NUMBER ARGUMENT*6 SP PC".
Sleeper parse(std::string_view text) {
  using enum Sleeper::Doing;
  const std::optional<size_t> call = parse_count(take_until(text, " "));
  if (!call) return {kRunning};
  std::array<uintptr_t, 7> words{};
  for (uintptr_t& word : words) {
    take_until(text, "x");
    std::from_chars(text.data(), text.data() + text.size(), word, 16);
  }
  // A mutex, which is no blocking region, makes the plain request.
  const bool is_wait = *call == SYS_futex ? (words[1] & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET
                                          : std::ranges::count(kWaits, *call) != 0;
  return {is_wait ? kWaiting : kOtherCall, words.back()};
}

}  // namespace

Sleeper look_at_thread(pid_t id) {
  const ErrnoGuard errno_guard;
  const ProcPath path = ProcPath::of_thread(id, "/syscall");
  std::array<char, 192> text;
  // Plain system calls, since libc's are cancellation points.
  const long file = syscall(SYS_openat, AT_FDCWD, path.c_str(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return {};
  const long size = syscall(SYS_read, file, text.data(), text.size());
  syscall(SYS_close, file);
  return size <= 0 ? Sleeper{} : parse({text.data(), static_cast<size_t>(size)});
}

}  // namespace dgcx::arch
