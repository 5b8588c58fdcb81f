// druntime's thread_* functions on dgcx's thread layer, for hosts that bring none.
//
// A program with a real druntime pulls this object in too, if it names one of them. A static
// runtime's definitions then win over these weak ones, and a shared runtime's are called from here.

#include <dlfcn.h>

#include "arch/cpu/registers.h"
#include "druntime/common/abi.h"
#include "druntime/common/standalone_host.h"
#include "druntime/phobos/session.h"
#include "thread/loaded_objects.h"

using namespace dgcx;
using namespace dgcx::druntime;

namespace {

// Null without a druntime.
template <typename Signature>
Signature* runtime_function(const char* name) {
  return phobos::has_druntime() ? reinterpret_cast<Signature*>(dlsym(RTLD_NEXT, name)) : nullptr;
}

// Looked up once, since dlsym() takes a lock that a suspended thread may hold.
struct RuntimeFunctions {
  void (*init)();
  void* (*attach)();
  void (*detach)();
  void (*suspend)();
  void (*resume)();
  void (*scan)(Delegate);
} g_real;

[[gnu::constructor(101)]] void find_runtime_functions() {
  g_real = {runtime_function<void()>("thread_init"),
            runtime_function<void*()>("thread_attachThis"),
            runtime_function<void()>("thread_detachThis"),
            runtime_function<void()>("thread_suspendAll"),
            runtime_function<void()>("thread_resumeAll"),
            runtime_function<void(Delegate)>("thread_scanAll")};
}

void* attach() {
  phobos::start();
  attach_this_thread();
  return thread::current();
}

}  // namespace

#define DGCX_DEFAULT DGCX_EXPORT __attribute__((weak))

DGCX_DEFAULT void thread_init() { g_real.init != nullptr ? g_real.init() : void(attach()); }

// Without a druntime the result is an opaque handle, not a Thread.
DGCX_DEFAULT void* thread_attachThis() {
  return g_real.attach != nullptr ? g_real.attach() : attach();
}
DGCX_DEFAULT void thread_detachThis() {
  g_real.detach != nullptr ? g_real.detach() : detach_this_thread();
}

DGCX_DEFAULT void thread_suspendAll() {
  g_real.suspend != nullptr ? g_real.suspend() : suspend_attached_threads();
}
DGCX_DEFAULT void thread_resumeAll() {
  g_real.resume != nullptr ? g_real.resume() : resume_attached_threads();
}

// The delegate gets its arguments in C's order, as GDC and LDC from 1.30 expect them.
DGCX_DEFAULT void thread_scanAll(Delegate scan) {
  if (g_real.scan != nullptr) return g_real.scan(scan);
  arch::Registers registers;
  arch::capture(registers);
  const auto visit = [&](uintptr_t begin, uintptr_t end) {
    reinterpret_cast<void (*)(void*, uintptr_t, uintptr_t)>(scan.function)(scan.context, begin,
                                                                           end);
  };
  thread::scan_stacks(arch::stack_pointer(), visit);
  thread::with_loader_locked([&] { thread::scan_thread_locals(visit); });
  asm volatile("" : : "m"(registers));
}
