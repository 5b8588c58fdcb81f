// Tango's thread_* functions on dgcx's thread layer, for hosts that bring none.

#include "arch/cpu/registers.h"
#include "druntime/common/standalone_host.h"
#include "druntime/tango/tango_abi.h"
#include "druntime/tango/tango_host.h"
#include "thread/world.h"

using namespace dgcx;
using namespace dgcx::druntime;

namespace {

constinit std::atomic<unsigned> g_attachments{0};

}  // namespace

#define DGCX_DEFAULT DGCX_EXPORT __attribute__((weak))

DGCX_DEFAULT void thread_attachThis() {
  tango::use_own_threads();
  attach_this_thread();
  if (thread::current()->next_attached != nullptr) ++g_attachments;
}

DGCX_DEFAULT void thread_init() { thread_attachThis(); }
DGCX_DEFAULT void thread_detachThis() { detach_this_thread(); }

// True for good once two threads have been attached together.
DGCX_DEFAULT bool thread_needLock() { return g_attachments != 0; }

DGCX_DEFAULT void thread_suspendAll() { suspend_attached_threads(); }
DGCX_DEFAULT void thread_resumeAll() { resume_attached_threads(); }

// The caller's registers are captured here anyway, so its own idea of its stack's top is not
// needed.
DGCX_DEFAULT void thread_scanAll(Delegate scan, void* /*stack_top*/) {
  arch::Registers registers;
  arch::capture(registers);
  thread::scan_stacks(arch::stack_pointer(), [&](uintptr_t low, uintptr_t high) {
    if (tango::host_reverses_arguments()) std::swap(low, high);
    reinterpret_cast<void (*)(void*, uintptr_t, uintptr_t)>(scan.function)(scan.context, low, high);
  });
  asm volatile("" : : "m"(registers));
}
