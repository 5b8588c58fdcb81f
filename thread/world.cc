#include "thread/world.h"

#include <unistd.h>

#include <cerrno>

#include "base/message.h"
#include "base/reentrant_lock.h"
#include "thread/snapshot.h"
#include "thread/stopper.h"

extern "C" __attribute__((visibility("default"))) void* __libc_stack_end;

namespace dgcx::thread {
namespace {

constinit ReentrantLock g_world_lock;  // Guards the rest, and is held throughout a suspension.
Record* g_first_attached = nullptr;
unsigned g_suspensions = 0;

void list_attached(FunctionRef<void(pthread_t)> visit) {
  for_each_attached([&](const Record& record) { visit(record.handle); });
}

uintptr_t own_stack_end() {
  pthread_attr_t attributes;
  if (const int error = pthread_getattr_np(pthread_self(), &attributes)) {
    // For the first thread that call reads /proc, which may not be there.
    return error == ENOMEM || gettid() != getpid() ? 0 : address_of(__libc_stack_end);
  }
  void* lowest = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &lowest, &size);
  pthread_attr_destroy(&attributes);
  return address_of(lowest) + size;
}

// An attached thread that waits here may be one that the holder is waiting for.
void lock_with_safepoints() {
  while (!g_world_lock.try_lock_for(std::chrono::milliseconds(1))) safepoint();
}

void remove(Record& record) {
  if (record.stack_end == 0) return;
  lock_with_safepoints();
  Record** link = &g_first_attached;
  while (*link != &record) link = &(*link)->next_attached;
  *link = record.next_attached;
  record.stack_end = 0;
  g_world_lock.unlock();
}

}  // namespace

bool attach() {
  if (is_attached()) return true;
  Record* self = enroll();
  const uintptr_t stack_end = own_stack_end();
  if (self == nullptr || stack_end == 0) return false;
  const Locked locked(g_world_lock);
  self->stack_end = stack_end;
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

void scan_stacks(uintptr_t own_stack_top, RangeVisitor visit) {
  DGCX_CHECK(has_suspended_all());
  const Snapshot own = snapshot_from(own_stack_top);
  for_each_attached([&](const Record& record) {
    const Snapshot* snapshot = &record == current() ? &own : snapshot_of(record.handle);
    if (snapshot == nullptr) return;  // It has ended.
    if (snapshot->side_begin != 0) visit(snapshot->side_begin, snapshot->side_end);
    visit(snapshot->stack_top, record.stack_end);
  });
}

void for_each_attached(FunctionRef<void(const Record&)> visit) {
  DGCX_CHECK(g_world_lock.is_mine());
  for (const Record* record = g_first_attached; record != nullptr; record = record->next_attached)
    visit(*record);
}

void lock_world() { lock_with_safepoints(); }
void unlock_world() { g_world_lock.unlock(); }

}  // namespace dgcx::thread
