#include "druntime/d/thread_list.h"

#include <unistd.h>

#include "base/lock_order.h"
#include "druntime/d/runtime_thread.h"

namespace dgcx::druntime {
namespace {

// A recursive Mutex.
void* list_lock() { return g_runtime.function<void*()>(Symbol::kListLock)(); }

// A recursive mutex knows its holder by the kernel's thread number, which fork() changes.
void inherit_list_lock() {
  // A Mutex is its own monitor, through a field that follows its pthread_mutex_t.
  auto* mutex = static_cast<pthread_mutex_t**>(list_lock())[1] - 1;
  mutex->__data.__owner = gettid();
}

}  // namespace

void lock_thread_list() {
  expect_to_take(Rank::kThreadList);
  g_runtime.function<void(void*)>(Symbol::kMonitorEnter)(list_lock());
  note_taken(Rank::kThreadList);
}

void unlock_thread_list() {
  note_released(Rank::kThreadList);
  g_runtime.function<void(void*)>(Symbol::kMonitorExit)(list_lock());
}

bool drop_threads_lost_in_fork() {
  inherit_list_lock();
  bool has_dropped = std::exchange(*g_runtime.data<size_t>(Symbol::kAboutToStartCount), 0) != 0;
  RuntimeThread::for_each([&](RuntimeThread listed) {
    if (listed.handle() == pthread_self()) return;
    listed.abandon();
    has_dropped = true;
  });
  return has_dropped;
}

void unlist_this_thread() {
  // By its handle: once it is off the list, this thread's Thread object may have been collected.
  if (auto* detach = g_runtime.function<void(pthread_t)>(Symbol::kDetachByAddress))
    return detach(pthread_self());
  if (g_runtime.thread_layout == nullptr) return;
  lock_thread_list();
  RuntimeThread::for_each([](RuntimeThread listed) {
    if (listed.handle() == pthread_self()) listed.unlist();
  });
  unlock_thread_list();
}

}  // namespace dgcx::druntime
