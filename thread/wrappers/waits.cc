// The libc calls that are blocking regions.
//
// All of them take at most seven integers or pointers and return one, and every supported ABI
// passes those alike. So one wrapper serves them all, and hands on whatever it was given.

#include "thread/wrappers/waits.h"

#include <array>

#include "config.h"
#include "thread/region.h"
#include "thread/stopper.h"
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
  X(send) X(sendto) X(sendmsg) X(sendmmsg) \
  X(sigsuspend) X(sigwait, "", 0) X(sigwaitinfo, "", 0) X(sigtimedwait, "", 0)

// These never wait. libc has two kinds of condition variable, and a library that names no version
// must get the same kind from every function.
#define DGCX_COMPANIONS(X) \
  X(pthread_cond_init, DGCX_CONDITION_VERSION) X(pthread_cond_destroy, DGCX_CONDITION_VERSION) \
  X(pthread_cond_signal, DGCX_CONDITION_VERSION) X(pthread_cond_broadcast, DGCX_CONDITION_VERSION) \
  X(signalfd, "", 1)
// clang-format on

namespace dgcx::thread {
namespace {

using Function = long(long, long, long, long, long, long, long);
using Arguments = std::array<long, 7>;

constexpr size_t kNoSet = SIZE_MAX;

class Wait {
 public:
  // `set` is the place of an argument that lists signals for the call to consume. A mask that holds
  // for the length of a call is left alone: programs count on nothing else ending it.
  explicit constexpr Wait(const char* name, const char* version = "", size_t set = kNoSet)
      : next_(name, version), set_(set) {}

  void resolve() { next_.resolve(); }
  void choose() { is_region_.store(next_.is_in_libc(), std::memory_order_relaxed); }

  // The arguments stay on the stack, where they keep buffers alive.
  [[gnu::noinline]] long operator()(Arguments arguments) {
    sigset_t set;
    if (set_ != kNoSet && arguments[set_] != 0 && g_wrappers_started) {
      set = *pointer_to<const sigset_t>(arguments[set_]);
      arch::assign(set, without_stop_signal(arch::mask_of(set)));
      arguments[set_] = static_cast<long>(address_of(&set));
    }
    Function* function = next_.get<Function>();
    long result = 0;
    // Not by std::apply(): unoptimised, its frames would put the wait too deep for an alibi.
    const auto call = [&] {
      const auto& [a, b, c, d, e, f, g] = arguments;
      result = function(a, b, c, d, e, f, g);
    };
    is_region_.load(std::memory_order_relaxed) ? run_blocking(Region::kLibcWait, call) : call();
    return result;
  }

 private:
  NextDefinition next_;
  size_t set_;
  std::atomic<bool> is_region_{false};  // Relaxed: a thread that sees it late just takes a signal.
};

}  // namespace

#define DGCX_WRAP(name, ...)                                                 \
  static constinit Wait next_##name(#name __VA_OPT__(, ) __VA_ARGS__);       \
  DGCX_WRAPPER Function wrap_##name asm(#name);                              \
  long wrap_##name(long a, long b, long c, long d, long e, long f, long g) { \
    return next_##name({a, b, c, d, e, f, g});                               \
  }
DGCX_WAITS(DGCX_WRAP)
DGCX_COMPANIONS(DGCX_WRAP)

#define DGCX_RESOLVE(name, ...) next_##name.resolve();
[[gnu::constructor(101)]] static void resolve_waits() {
  DGCX_WAITS(DGCX_RESOLVE)
  DGCX_COMPANIONS(DGCX_RESOLVE)
}

#define DGCX_CHOOSE(name, ...) next_##name.choose();
void choose_waits() { DGCX_WAITS(DGCX_CHOOSE) }

}  // namespace dgcx::thread
