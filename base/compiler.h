#pragma once

#include <cstddef>
#include <cstdint>

#include "config.h"

// Everything is built with hidden visibility. This marks the few names that leave the library.
#define DGCX_EXPORT extern "C" __attribute__((visibility("default")))

// Thread-local data that is read with one load and never allocated lazily, so that a signal
// handler may use it.
#define DGCX_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) constinit thread_local

// For code that scans conservatively. Stacks have poisoned red zones, and the program may be
// writing. What is forced inline into it must have no local whose address is taken: GCC would
// poison that for AddressSanitizer, and leave it so on return.
#define DGCX_READS_ANY_MEMORY __attribute__((no_sanitize("address", "thread")))

namespace dgcx {

// From `configure --enable-checks`.
inline constexpr bool kIsCheckedBuild = DGCX_CHECKED != 0;

// AddressSanitizer's red zones make a stack frame several times as large.
#ifdef __SANITIZE_ADDRESS__
inline constexpr int kFrameScale = 16;
#else
inline constexpr int kFrameScale = 1;
#endif

#ifdef __x86_64__
inline constexpr bool kIsX86 = true;
#else
inline constexpr bool kIsX86 = false;
#endif

// Whether a function that returns a struct in memory is like one that takes and returns its
// address.
inline constexpr bool kPassesResultAsArgument = kIsX86;

// A full fence for what earlier read-modify-writes have stored. On x86 each is one already.
inline void fence_after_read_modify_write() {
  kIsX86 ? __atomic_signal_fence(__ATOMIC_SEQ_CST) : __atomic_thread_fence(__ATOMIC_SEQ_CST);
}

// For memcpy() and memset(). Given a bound on the size, GCC uses a string instruction instead,
// which takes longer to start than libc takes to finish.
inline size_t unbounded(size_t size) {
  asm("" : "+r"(size));
  return size;
}

// A word of the program's memory, whatever its type there.
using AnyWord [[gnu::may_alias]] = uintptr_t;

}  // namespace dgcx
