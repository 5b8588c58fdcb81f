#include "thread/helper.h"

#include "arch/linux/signals.h"
#include "base/errno_guard.h"
#include "base/math.h"
#include "thread/world.h"

namespace dgcx::thread {
namespace {

// A stack size of 0 asks for the default.
bool start_with_stack(size_t stack_size, pthread_t& thread, void* (*body)(void*), void* argument) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  if (stack_size != 0) pthread_attr_setstacksize(&attributes, stack_size);
  const bool started = pthread_create(&thread, &attributes, body, argument) == 0;
  pthread_attr_destroy(&attributes);
  return started;
}

}  // namespace

bool start_helper(pthread_t& thread, const char* name, void* (*body)(void*), void* argument) {
  constexpr size_t kSmallStack = 256 * kKiB;
  if (has_suspended_all()) return false;
  expect_to_take(Rank::kMalloc);
  const ErrnoGuard errno_guard;
  const arch::SignalsBlocked blocked;
  // The program's static TLS comes out of the stack, and may not fit in a small one.
  const bool started = start_with_stack(kSmallStack, thread, body, argument) ||
                       start_with_stack(0, thread, body, argument);
  if (started) pthread_setname_np(thread, name);
  return started;
}

void join_helper(pthread_t thread) {
  expect_to_take(Rank::kMalloc);
  pthread_join(thread, nullptr);
}

}  // namespace dgcx::thread
