#include "thread/region.h"

#include <algorithm>
#include <csignal>

#include "arch/cpu/registers.h"
#include "base/errno_guard.h"
#include "base/options.h"
#include "base/unwind.h"
#include "thread/stopper.h"

namespace dgcx::thread {
namespace {

// Describing an alternate stack takes a system call, so a handler that waits on one takes signals.
bool may_be_on_alternate_stack(uintptr_t here) {
  return t_presence.alternate_stack_end - here <= t_presence.alternate_stack_size;
}

void enter_region(const Whereabouts& whereabouts, Region region) {
  for (;;) {
    leave_region();  // A handler that dgcx never saw may have jumped out of one, or be running.
    t_presence.describe(&whereabouts, region);
    uint32_t state = Presence::kRunning;
    if (t_presence.state.compare_exchange_strong(state, Presence::kParked)) return;
  }
}

bool is_in_promised_region(uintptr_t here) {
  const uint32_t state = t_presence.state;
  const Whereabouts* whereabouts = t_presence.whereabouts;
  return state != Presence::kRunning && state != Presence::kSignalled &&
         t_presence.region == Region::kPromised && address_of(whereabouts) > here &&
         whereabouts->is_intact();
}

}  // namespace

[[gnu::noinline]] void run_blocking(Region region, FunctionRef<void()> body) {
  arch::Registers registers;
  arch::capture(registers);
  const Whereabouts whereabouts{arch::stack_pointer()};
  if (!regions_are_enabled() || is_in_promised_region(whereabouts.stack_top) ||
      may_be_on_alternate_stack(whereabouts.stack_top))
    return body();
  // This may be a handler that has interrupted the entry to another region.
  const Whereabouts* interrupted = t_presence.whereabouts;
  const Region interrupted_region = t_presence.region;
  with_cleanup(
      [&] {
        enter_region(whereabouts, region);
        body();
      },
      [&] {
        leave_region();
        t_presence.describe(interrupted, interrupted_region);
      });
  asm volatile("" : : "m"(registers));
}

void wait_in_region(const Futex& word, uint32_t expected, Duration timeout) {
  const auto wait = [&] { futex_wait_for(word, expected, timeout); };
  if (!regions_are_enabled() || may_be_on_alternate_stack(arch::stack_pointer())) return wait();
  const arch::SignalsBlocked blocked;
  run_blocking(Region::kSealed, wait);
}

void before_program_handler() {
  const ErrnoGuard errno_guard;
  leave_region();
  stack_t alternate{};
  sigaltstack(nullptr, &alternate);
  t_presence.alternate_stack_end = address_of(alternate.ss_sp) + alternate.ss_size;
  t_presence.alternate_stack_size = std::min<size_t>(alternate.ss_size, UINT32_MAX);
}

void enable_regions_if_possible() {
  if (options().wrap_waits && start_wrappers != nullptr && start_wrappers())
    g_regions_enabled = true;
}

}  // namespace dgcx::thread
