#include "thread/service.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "arch/linux/signals.h"
#include "base/errno_guard.h"
#include "base/lock_order.h"
#include "base/mapping.h"
#include "base/math.h"
#include "thread/world.h"

namespace dgcx::thread {
namespace {

constinit std::atomic<size_t> g_tls_size{0};

// A stack size of 0 asks for the default.
bool start_with_stack(size_t stack_size, pthread_t& thread, Callback& job) {
  const auto run = [](void* argument) -> void* {
    (*static_cast<const Callback*>(argument))();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (stack_size != 0) pthread_attr_setstacksize(&attributes, stack_size);
  const bool started = pthread_create(&thread, &attributes, run, &job) == 0;
  pthread_attr_destroy(&attributes);
  return started;
}

// A new thread inherits these from whichever thread happened to collect. If that one is pinned, or
// real-time, they would compete for its CPU. Nothing is set unless it differs, since a seccomp
// filter may forbid that.
void shed_callers_scheduling(pthread_t thread) {
  cpu_set_t own;
  cpu_set_t both;
  if (sched_getaffinity(0, sizeof own, &own) == 0 &&
      sched_getaffinity(getpid(), sizeof both, &both) == 0) {
    CPU_OR(&both, &both, &own);
    if (!CPU_EQUAL(&both, &own)) pthread_setaffinity_np(thread, sizeof both, &both);
  }
  if (sched_getscheduler(0) != SCHED_OTHER && sched_getscheduler(getpid()) == SCHED_OTHER) {
    const sched_param ordinary{};
    pthread_setschedparam(thread, SCHED_OTHER, &ordinary);
  }
}

}  // namespace

void Service::make_room_for_tls(size_t bytes) { g_tls_size = bytes; }

bool Service::staff(unsigned threads) {
  // A suspended thread may hold a lock of malloc's.
  if (has_suspended_all()) return is_staffed();
  if (is_ending()) dismiss();
  while (size_ < std::min(threads, kMostThreads) && start_thread()) ++size_;
  return is_staffed();
}

bool Service::start_thread() {
  constexpr size_t kSmallStack = 256 * kKiB;
  expect_to_take(Rank::kMalloc);
  const ErrnoGuard errno_guard;
  const arch::SignalsBlocked blocked;
  pthread_t& thread = threads_[size_];
  // A sanitizer, or a tunable of libc's, may want more.
  if (!start_with_stack(round_up(kSmallStack + g_tls_size, os_page_size()), thread, job_) &&
      !start_with_stack(0, thread, job_))
    return false;
  pthread_setname_np(thread, name_);
  shed_callers_scheduling(thread);
  return true;
}

void Service::ask_to_end() {
  is_ending_ = true;
  bell_.ring();
}

void Service::dismiss() {
  expect_to_take(Rank::kMalloc);
  ask_to_end();
  while (size_ != 0) pthread_join(threads_[--size_], nullptr);
  is_ending_ = false;
}

void Service::forget() {
  size_ = 0;
  is_ending_ = false;
  bell_.forget_sleepers();
}

}  // namespace dgcx::thread
