// The libc calls that are blocking regions.
//
// All of them take at most seven integers or pointers and return one, and every supported ABI
// passes those alike. So one wrapper serves them all, and hands on whatever it was given.

#include "config.h"
#include "thread/region.h"
#include "thread/wrappers/next_definition.h"

// clang-format off
#define DGCX_WAITS(X) \
  X(pthread_cond_wait, DGCX_CONDITION_VERSION) X(pthread_cond_timedwait, DGCX_CONDITION_VERSION) \
  X(pthread_cond_clockwait) X(sem_wait) X(sem_timedwait) X(sem_clockwait) \
  X(pthread_join) X(pthread_timedjoin_np) X(pthread_clockjoin_np) \
  X(sleep) X(usleep) X(nanosleep) X(clock_nanosleep) \
  X(poll) X(__poll_chk) X(ppoll) X(__ppoll_chk) X(select) X(pselect) \
  X(epoll_wait) X(epoll_pwait) X(epoll_pwait2) \
  X(accept) X(accept4) X(connect) \
  X(recv) X(__recv_chk) X(recvfrom) X(__recvfrom_chk) X(recvmsg) X(recvmmsg) \
  X(send) X(sendto) X(sendmsg) X(sendmmsg)
// clang-format on

namespace dgcx::thread {
namespace {

using Wait = long(long, long, long, long, long, long, long);

template <typename... Words>
[[gnu::noinline]] long wait_in_region(Wait* wait, Words... words) {
  long result = 0;
  // Captured by reference, the arguments stay on the stack, where they keep buffers alive.
  run_blocking([&] { result = wait(words...); });
  return result;
}

}  // namespace

#define DGCX_WRAP(name, ...)                                                     \
  static constinit NextDefinition next_##name(#name __VA_OPT__(, ) __VA_ARGS__); \
  DGCX_EXPORT Wait wrap_##name asm(#name);                                       \
  long wrap_##name(long a, long b, long c, long d, long e, long f, long g) {     \
    Wait* wait = next_##name.get<Wait>();                                        \
    return regions_are_enabled() ? wait_in_region(wait, a, b, c, d, e, f, g)     \
                                 : wait(a, b, c, d, e, f, g);                    \
  }
DGCX_WAITS(DGCX_WRAP)

#define DGCX_RESOLVE(name, ...) next_##name.resolve();
[[gnu::constructor(101)]] static void resolve_waits() { DGCX_WAITS(DGCX_RESOLVE) }

}  // namespace dgcx::thread
