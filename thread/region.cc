#include "thread/region.h"

#include <csignal>

#include "arch/registers.h"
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

void enter_region(const Snapshot& snapshot) {
  for (;;) {
    t_presence.snapshot = &snapshot;
    uint32_t state = Presence::kRunning;
    if (t_presence.state.compare_exchange_strong(state, Presence::kParked)) return;
    safepoint();
  }
}

}  // namespace

[[gnu::noinline]] void run_blocking(FunctionRef<void()> body) {
  arch::Registers registers;
  arch::capture(registers);
  const Snapshot snapshot{arch::stack_pointer()};
  const uint32_t state = t_presence.state;
  const bool nested = state == Presence::kParked || state == Presence::kHeld;
  if (nested || !regions_are_enabled() || may_be_on_alternate_stack(snapshot.stack_top))
    return body();
  // This may be a handler that has interrupted the entry to another region.
  const Snapshot* interrupted = t_presence.snapshot;
  with_cleanup(
      [&] {
        enter_region(snapshot);
        body();
      },
      [&] {
        leave_region();
        t_presence.snapshot = interrupted;
      });
  asm volatile("" : : "m"(registers));
}

void before_program_handler() {
  const ErrnoGuard errno_guard;
  leave_region();
  stack_t alternate{};
  sigaltstack(nullptr, &alternate);
  t_presence.alternate_stack_end = address_of(alternate.ss_sp) + alternate.ss_size;
  t_presence.alternate_stack_size = alternate.ss_size;
}

void enable_regions_if_possible() {
  if (options().wrap_waits && start_wrappers != nullptr && start_wrappers())
    g_regions_enabled = true;
}

}  // namespace dgcx::thread
