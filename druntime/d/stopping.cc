#include "druntime/d/stopping.h"

#include "base/options.h"
#include "druntime/d/thread_list.h"

namespace dgcx::druntime {
namespace {

// Whether this pause is dgcx's work. It is not if the program had stopped the world already.
bool g_stopped_by_dgcx = false;

unsigned& suspend_depth() { return *g_runtime.data<unsigned>(Symbol::kSuspendDepth); }

void list_handles(FunctionRef<void(pthread_t)> visit) {
  RuntimeThread::for_each([&](RuntimeThread listed) { visit(listed.handle()); });
}

void stop_listed() {
  thread::stop_threads([](auto visit) { list_handles(visit); });
}
void resume_listed() {
  thread::resume_threads([](auto visit) { list_handles(visit); });
}

bool any_in_critical_region() {
  bool any = false;
  for_each_stopped([&](RuntimeThread listed, const thread::Whereabouts& /*whereabouts*/) {
    any |= listed.is_in_critical_region();
  });
  return any;
}

void stop_with_own_stopper() {
  RuntimeThread::for_each([](RuntimeThread listed) {
    if (!listed.is_running()) listed.unlist();
  });
  for (stop_listed(); any_in_critical_region(); stop_listed()) {
    resume_listed();
    sleep_for(std::chrono::microseconds(200));
  }
  // The runtime resets a stack's top to its bottom afterwards. That loses a top which a fiber
  // switch has just stored, so dgcx puts back what was there.
  for_each_stopped([](RuntimeThread listed, const thread::Whereabouts& whereabouts) {
    if (listed.is_switching_fibers()) return;
    whereabouts.host_word = std::exchange(listed.context().top, pointer_to(whereabouts.stack_top));
  });
}

void resume_with_own_stopper() {
  for_each_stopped([](RuntimeThread listed, const thread::Whereabouts& whereabouts) {
    if (!listed.is_switching_fibers()) listed.context().top = whereabouts.host_word;
  });
  resume_listed();
}

void stop_with_runtime_stopper() {
  // Until this flag is set the runtime skips its list lock. A thread that attached in mid-pause
  // would set it, and thread_resumeAll() would then release a lock that it never took.
  auto* multi_threaded = g_runtime.data<bool>(Symbol::kMultiThreaded);
  if (multi_threaded != nullptr && g_runtime.symbols[Symbol::kSuspendDepth] != nullptr &&
      suspend_depth() == 0) {
    *multi_threaded = true;
  }
  g_runtime.function<void()>(Symbol::kThreadSuspendAll)();
}

}  // namespace

bool uses_own_stopper() { return g_runtime.thread_layout != nullptr && !options().runtime_stopper; }

void stop_runtime_threads() {
  if (!uses_own_stopper()) return stop_with_runtime_stopper();
  lock_thread_list();
  g_stopped_by_dgcx = suspend_depth()++ == 0;
  if (g_stopped_by_dgcx) stop_with_own_stopper();
}

void resume_runtime_threads() {
  if (!uses_own_stopper()) return g_runtime.function<void()>(Symbol::kThreadResumeAll)();
  if (std::exchange(g_stopped_by_dgcx, false)) resume_with_own_stopper();
  --suspend_depth();
  unlock_thread_list();
}

bool is_stopped(pthread_t thread) {
  return g_stopped_by_dgcx && thread::whereabouts_of(thread) != nullptr;
}

}  // namespace dgcx::druntime
