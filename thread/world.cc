#include "thread/world.h"

#include <unistd.h>

#include <bit>
#include <cerrno>

#include "arch/linux/readable.h"
#include "base/message.h"
#include "base/reentrant_lock.h"
#include "thread/stopper.h"
#include "thread/whereabouts.h"

extern "C" __attribute__((visibility("default"))) void* __libc_stack_end;

namespace dgcx::thread {
namespace {

constinit ReentrantLock g_world_lock{
    Rank::kThreadList};  // Guards the rest, and is held throughout a suspension.
Member* g_first_attached = nullptr;
unsigned g_suspensions = 0;

void list_attached(FunctionRef<void(pthread_t)> visit) {
  for_each_attached([&](const Member& member) { visit(member.handle); });
}

// Returns the end of the calling thread's stack, or 0.
uintptr_t find_own_stack(uintptr_t& limit) {
  expect_to_take(Rank::kMalloc);
  pthread_attr_t attributes;
  if (const int error = pthread_getattr_np(pthread_self(), &attributes)) {
    // For the first thread that call reads /proc, which may not be there.
    return error == ENOMEM || gettid() != getpid() ? 0 : address_of(__libc_stack_end);
  }
  void* lowest = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  limit = address_of(lowest);
  return limit + size;
}

// Where to scan the thread's own stack from. If it is running on another, such as a coroutine's,
// nobody knows where it left its own, so that is all of it.
uintptr_t own_stack_top_of(const Member& member, uintptr_t top) {
  const auto is_own = [&](uintptr_t address) {
    // The first thread's stack is mapped only as far as it has grown.
    return address >= member.stack_limit && address < member.stack_end &&
           arch::is_mapped(address, member.stack_end - address);
  };
  if (is_own(top)) return top;
  top = member.stack_end;
  for (size_t step = std::bit_floor(member.stack_end); step >= kWordSize; step /= 2) {
    if (step <= top && is_own(top - step)) top -= step;
  }
  return top;
}

// An attached thread that waits here may be one that the holder is waiting for.
void lock_with_safepoints() {
  while (!g_world_lock.try_lock_for(safepoint_interval() / 10)) safepoint();
}

void remove(Member& member) {
  if (member.stack_end == 0) return;
  lock_with_safepoints();
  Member** link = &g_first_attached;
  while (*link != &member) link = &(*link)->next_attached;
  *link = member.next_attached;
  member.stack_end = 0;
  g_world_lock.unlock();
}

}  // namespace

bool attach() {
  if (is_attached()) return true;
  Member* self = enroll();
  uintptr_t stack_limit = 0;
  const uintptr_t stack_end = find_own_stack(stack_limit);
  if (self == nullptr || stack_end == 0) return false;
  unmask_stop_signal();
  const Locked locked(g_world_lock);
  self->stack_end = stack_end;
  self->stack_limit = stack_limit;
  self->on_exit_attached = remove;
  self->next_attached = g_first_attached;
  g_first_attached = self;
  return true;
}

void detach() {
  if (current() != nullptr) remove(*current());
}

void suspend_all() {
  DGCX_CHECK(is_attached());
  lock_with_safepoints();
  if (g_suspensions++ == 0) stop_threads([](auto visit) { list_attached(visit); });
}

void resume_all() {
  DGCX_CHECK(has_suspended_all());
  if (--g_suspensions == 0) resume_threads([](auto visit) { list_attached(visit); });
  g_world_lock.unlock();
}

bool has_suspended_all() { return g_world_lock.is_mine() && g_suspensions != 0; }

void leave_suspension_to_program() {
  DGCX_CHECK(has_suspended_all());
  g_world_lock.set_aside();
}

void scan_stacks(uintptr_t own_stack_top, RangeVisitor visit) {
  DGCX_CHECK(has_suspended_all());
  const Whereabouts own = whereabouts_from(own_stack_top);
  for_each_attached([&](const Member& member) {
    const Whereabouts* whereabouts = &member == current() ? &own : whereabouts_of(member.handle);
    if (whereabouts == nullptr) return;  // It has ended.
    if (whereabouts->side_begin != 0) visit(whereabouts->side_begin, whereabouts->side_end);
    visit(own_stack_top_of(member, whereabouts->stack_top), member.stack_end);
  });
}

void for_each_attached(FunctionRef<void(const Member&)> visit) {
  DGCX_CHECK(g_world_lock.is_mine());
  for (const Member* member = g_first_attached; member != nullptr; member = member->next_attached)
    visit(*member);
}

void lock_world() { lock_with_safepoints(); }
void unlock_world() { g_world_lock.unlock(); }

}  // namespace dgcx::thread
