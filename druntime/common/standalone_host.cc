#include "druntime/common/standalone_host.h"

#include "base/message.h"
#include "druntime/common/start.h"
#include "gcx/collector.h"
#include "thread/loaded_objects.h"
#include "thread/region.h"
#include "thread/world.h"

namespace dgcx::druntime {
namespace {

constexpr char kCannotAttach[] = "cannot attach a thread: no memory, or its stack cannot be found";

}  // namespace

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

void StandaloneHost::for_each_thread(FunctionRef<void(const gcx::ThreadPlace&)> visit) {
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

bool start_standalone(gcx::Host& host) {
  if (!thread::can_find_thread_locals()) {
    message("this libc keeps thread-local storage where dgcx cannot find it");
    return false;
  }
  if (!start_collector(host)) return false;
  if (!thread::attach()) {
    message("%s", kCannotAttach);
    return false;
  }
  thread::enable_regions_if_possible();
  return true;
}

void attach_this_thread() {
  if (!thread::attach()) fatal("%s", kCannotAttach);
}

void suspend_attached_threads() {
  attach_this_thread();
  if (thread::has_suspended_all()) return thread::suspend_all();
  gcx::with_collector_held_still([] {
    thread::suspend_all();
    thread::leave_suspension_to_program();
  });
}

void resume_attached_threads() {
  if (!thread::has_suspended_all())
    fatal("threads were resumed by a thread that had not suspended them");
  thread::resume_all();
}

void detach_this_thread() {
  gcx::release_this_thread();  // So that its next allocation attaches it again.
  thread::detach();
}

}  // namespace dgcx::druntime
