#include "druntime/common/standalone_host.h"

#include "base/message.h"
#include "gcx/mutator/mutator.h"
#include "gcx/mutator/pause.h"
#include "record/records.h"
#include "thread/loaded_objects.h"
#include "thread/region.h"
#include "thread/world.h"

namespace dgcx::gcx {

bool StandaloneHost::admit_mutator() { return thread::attach(); }
bool StandaloneHost::may_collect() { return thread::is_attached(); }

void StandaloneHost::stop_world() { thread::suspend_all(); }
void StandaloneHost::resume_world() { thread::resume_all(); }
void StandaloneHost::hold_roots(FunctionRef<void()> work) { thread::with_loader_locked(work); }

void StandaloneHost::scan_roots(uintptr_t stack_top, RangeVisitor visit) {
  thread::scan_stacks(stack_top, visit);
  thread::scan_thread_locals(visit);
}

void StandaloneHost::scan_static_roots(RangeVisitor visit) { thread::scan_static_data(visit); }

void StandaloneHost::for_each_thread(FunctionRef<void(const ThreadPlace&)> visit) {
  thread::for_each_attached([&](const thread::Member& member) {
    visit({member.handle, member.stack_end});
  });
}

void StandaloneHost::before_fork() { thread::lock_world(); }

bool StandaloneHost::after_fork(bool /*in_child*/) {
  bool has_others = false;
  thread::for_each_attached(
      [&](const thread::Member& member) { has_others |= &member != thread::current(); });
  thread::unlock_world();
  return has_others;
}

bool start_standalone(Host& host) {
  if (!thread::can_find_thread_locals()) {
    message("this libc keeps thread-local storage where dgcx cannot find it");
    return false;
  }
  if (!start(host) || !thread::attach()) {
    message("cannot map memory for a heap");
    return false;
  }
  thread::enable_regions_if_possible();
  return true;
}

void suspend_attached_threads() {
  if (!thread::attach()) fatal("cannot attach a thread: no memory, or its stack cannot be found");
  if (thread::has_suspended_all()) return thread::suspend_all();
  if (g_host != nullptr) tuning();  // Or a thread could be suspended halfway through that.
  const auto suspend = [] {
    const CollectionLocked locked;
    const Locked pacer(g_pacer.lock());
    const Locked records(g_records.lock());
    const Quiescence quiescence;
    thread::suspend_all();
    thread::leave_suspension_to_program();
  };
  g_turns.during([](Turns::Work work) { thread::with_loader_locked(work); }, suspend, [] {});
}

void resume_attached_threads() {
  if (!thread::has_suspended_all())
    fatal("threads were resumed by a thread that had not suspended them");
  thread::resume_all();
}

void detach_this_thread() {
  release_own_mutator();  // So that its next allocation attaches it again.
  thread::detach();
}

}  // namespace dgcx::gcx
