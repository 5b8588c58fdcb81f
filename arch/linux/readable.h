#pragma once

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

#include "base/errno_guard.h"
#include "base/mapping.h"
#include "base/math.h"

namespace dgcx::arch {

// Whether these bytes are mapped, perhaps without access. One system call, which grows no stack.
inline bool is_mapped(uintptr_t begin, size_t size) {
  const ErrnoGuard errno_guard;
  const uintptr_t page = round_down(begin, os_page_size());
  return begin != 0 && syscall(SYS_msync, page, begin + size - page, MS_ASYNC) == 0;
}

// Whether these bytes can be read without a fault. One system call for each page, and safe in a
// handler. The kernel reads a new signal mask before it finds that it is not told what to do with
// it.
inline bool is_readable(uintptr_t begin, size_t size) {
  constexpr int kNoSuchRequest = -1;
  const ErrnoGuard errno_guard;
  const size_t page_size = os_page_size();
  if (begin < page_size || begin + size < begin) return false;
  for (uintptr_t page = round_down(begin, page_size); page < begin + size; page += page_size) {
    if (syscall(SYS_rt_sigprocmask, kNoSuchRequest, page, nullptr, _NSIG / 8) != 0 &&
        errno == EFAULT)
      return false;
  }
  return true;
}

}  // namespace dgcx::arch
