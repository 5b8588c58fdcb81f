#include "druntime/d/thread_list.h"

#include <sched.h>
#include <unistd.h>

#include "base/options.h"
#include "druntime/d/exceptions.h"
#include "druntime/d/libraries.h"
#include "druntime/d/runtime_thread.h"
#include "thread/stopper.h"
#include "thread/whereabouts.h"

namespace dgcx::druntime {
namespace {

// Whether this pause is dgcx's work. It is not if the program had stopped the world already.
bool g_stopped_by_dgcx = false;

unsigned& suspend_depth() { return *g_runtime.data<unsigned>(Symbol::kSuspendDepth); }

// A recursive Mutex.
void* list_lock() { return g_runtime.function<void*()>(Symbol::kListLock)(); }

void lock_list() {
  expect_to_take(Rank::kThreadList);
  g_runtime.function<void(void*)>(Symbol::kMonitorEnter)(list_lock());
  note_taken(Rank::kThreadList);
}

void unlock_list() {
  note_released(Rank::kThreadList);
  g_runtime.function<void(void*)>(Symbol::kMonitorExit)(list_lock());
}

void list_handles(FunctionRef<void(pthread_t)> visit) {
  RuntimeThread::for_each([&](RuntimeThread listed) { visit(listed.handle()); });
}

void stop_listed() {
  thread::stop_threads([](auto visit) { list_handles(visit); });
}
void resume_listed() {
  thread::resume_threads([](auto visit) { list_handles(visit); });
}

// Calls visit(RuntimeThread, const Whereabouts&) for each thread that dgcx has stopped.
template <typename Visit>
void for_each_stopped(Visit visit) {
  RuntimeThread::for_each([&](RuntimeThread listed) {
    if (const thread::Whereabouts* whereabouts = thread::whereabouts_of(listed.handle()))
      visit(listed, *whereabouts);
  });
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

struct ThreadScan {
  uintptr_t stack_top;
  RangeVisitor visit;
};

void on_thread_range(void* context, uintptr_t begin, uintptr_t end) {
  const auto& scan = *static_cast<const ThreadScan*>(context);
  if (g_runtime.reverses_arguments) std::swap(begin, end);
  // The runtime starts the calling thread's range inside this very call. That part is gone by the
  // time it is marked, and holds nothing of the program's.
  const uintptr_t here = address_of(__builtin_frame_address(0));
  const bool is_own = here <= begin && begin <= scan.stack_top && scan.stack_top <= end;
  scan.visit(is_own ? scan.stack_top : begin, end);
}

void scan_through_runtime(uintptr_t stack_top, RangeVisitor visit) {
  const ThreadScan scan{stack_top, visit};
  g_runtime.function<void(Delegate)>(Symbol::kThreadScanAll)(make_delegate(&scan, on_thread_range));
}

// With its list of threads hidden, the runtime reports the stacks and nothing else.
void scan_stacks(uintptr_t stack_top, RangeVisitor visit) {
  StackContext of_visitor{};
  StackContext& own =
      g_runtime.this_thread() != nullptr ? RuntimeThread::current().context() : of_visitor;
  void*& first_thread = *g_runtime.data<void*>(Symbol::kFirstThread);
  void* const threads = std::exchange(first_thread, nullptr);
  void* const top = std::exchange(own.top, pointer_to(stack_top));
  scan_through_runtime(stack_top, visit);
  own.top = top;
  first_thread = threads;
}

// A recursive mutex knows its holder by the kernel's thread number, which fork() changes.
void inherit_list_lock() {
  // A Mutex is its own monitor, through a field that follows its pthread_mutex_t.
  auto* mutex = static_cast<pthread_mutex_t**>(list_lock())[1] - 1;
  mutex->__data.__owner = gettid();
}

}  // namespace

bool uses_own_stopper() { return g_runtime.thread_layout != nullptr && !options().runtime_stopper; }

void stop_runtime_threads() {
  if (!uses_own_stopper()) return stop_with_runtime_stopper();
  lock_list();
  g_stopped_by_dgcx = suspend_depth()++ == 0;
  if (g_stopped_by_dgcx) stop_with_own_stopper();
}

void resume_runtime_threads() {
  if (!uses_own_stopper()) return g_runtime.function<void()>(Symbol::kThreadResumeAll)();
  if (std::exchange(g_stopped_by_dgcx, false)) resume_with_own_stopper();
  --suspend_depth();
  unlock_list();
}

void scan_runtime_threads(uintptr_t stack_top, RangeVisitor visit) {
  if (!uses_own_stopper()) return scan_through_runtime(stack_top, visit);
  const thread::Whereabouts own = thread::whereabouts_from(stack_top);
  scan_stacks(own.stack_top, visit);
  visit(own.side_begin, own.side_end);
  if (!knows_thread_locals()) scan_through_runtime(stack_top, visit);
  list_handles([&](pthread_t thread) {
    for_each_thread_local_block(thread, visit);
    scan_exceptions(latest_exception_of(thread), visit);
  });
  for (const auto* context = *g_runtime.data<const StackContext*>(Symbol::kFirstContext);
       context != nullptr; context = context->next) {
    if (context->latest_exception != nullptr) scan_exceptions(context->latest_exception, visit);
  }
  // These hold the registers even of a thread that is between two fibers.
  for_each_stopped([&](RuntimeThread /*listed*/, const thread::Whereabouts& whereabouts) {
    visit(whereabouts.side_begin, whereabouts.side_end);
  });
}

void for_each_runtime_thread(FunctionRef<void(const gcx::ThreadPlace&)> visit) {
  if (uses_own_stopper()) {
    return RuntimeThread::for_each([&](RuntimeThread listed) {
      if (listed.is_running()) visit({listed.handle(), address_of(listed.context().bottom)});
    });
  }
  // The list cannot be read, so make do with the threads that have called dgcx.
  for (thread::Member* member = thread::first_member(); member != nullptr; member = member->next)
    visit({member->handle, 0});
}

void evict_cached_arrays(Delegate is_marked) {
  if (auto* process_all = g_runtime.function<void(Delegate)>(Symbol::kProcessGcMarks))
    return process_all(is_marked);
  constexpr Symbol kProcess = Symbol::kProcessThreadMarks;
  RuntimeThread::for_each([&](RuntimeThread listed) {
    if (listed.storage() == nullptr) return;
    g_runtime.reverses_arguments
        ? g_runtime.function<void(Delegate, void*)>(kProcess)(is_marked, listed.storage())
        : g_runtime.function<void(void*, Delegate)>(kProcess)(listed.storage(), is_marked);
  });
}

bool is_stopped(pthread_t thread) {
  return g_stopped_by_dgcx && thread::whereabouts_of(thread) != nullptr;
}

void unlist_this_thread() {
  // By its handle: once it is off the list, this thread's Thread object may have been collected.
  if (auto* detach = g_runtime.function<void(pthread_t)>(Symbol::kDetachByAddress))
    return detach(pthread_self());
  if (g_runtime.thread_layout == nullptr) return;
  lock_list();
  RuntimeThread::for_each([](RuntimeThread listed) {
    if (listed.handle() == pthread_self()) listed.unlist();
  });
  unlock_list();
}

void lock_thread_list_for_fork() { lock_list(); }

bool unlock_thread_list_after_fork(bool in_child) {
  bool has_dropped = false;
  if (in_child) {
    inherit_list_lock();
    has_dropped = std::exchange(*g_runtime.data<size_t>(Symbol::kAboutToStartCount), 0) != 0;
    RuntimeThread::for_each([&](RuntimeThread listed) {
      if (listed.handle() == pthread_self()) return;
      listed.abandon();
      has_dropped = true;
    });
  }
  unlock_list();
  return has_dropped;
}

}  // namespace dgcx::druntime
