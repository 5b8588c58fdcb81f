// Whether a thread is running, as the stopper and the thread itself agree through one word.
//
//                  enter a region                 stopper
//      kRunning  ----------------->  kParked  <------------>  kHeld
//       |   ^    <-----------------                             |
//       |   |          leave                                    | leave
//       |   +------------------- resume ----------+             |
//       v stopper                                 |             v
//      kSignalled  ---- handler or safepoint ---> kStopped <----+
//
// Because the stopper must win kRunning -> kSignalled before it sends a signal, and the thread must
// win kRunning -> kParked before it blocks, no stop signal ever interrupts a blocking region.
//
// The word is in static TLS, at the same offset from every thread's handle. So the stopper finds it
// for any thread, even one that has never called dgcx, and a region needs no registration.
#pragma once

#include <pthread.h>

#include "base/compiler.h"
#include "base/futex.h"
#include "base/math.h"

namespace dgcx::thread {

// Where a stopped thread's roots are. It lives on that thread's stack.
struct Snapshot {
  // The thread's stack is in use from here up.
  uintptr_t stack_top = 0;
  // A signal's frame, with every register, and the red zone. Or the alternate stack that holds
  // them.
  uintptr_t side_begin = 0;
  uintptr_t side_end = 0;
};

struct Presence {
  enum State : uint32_t { kRunning, kParked, kHeld, kSignalled, kStopped, kEnded };

  // Sequentially consistent throughout. A change publishes `snapshot` and the stack under it.
  Futex state{kRunning};
  std::atomic<bool> signal_pending{false};
  const Snapshot* snapshot = nullptr;
  // For the host, during a pause.
  void* host_word = nullptr;
  // The end of the alternate signal stack, as a handler of the program's last saw it.
  uintptr_t alternate_stack_end = 0;
  uintptr_t alternate_stack_size = 0;
};

inline DGCX_THREAD_LOCAL Presence t_presence;

// The thread must not have been joined.
inline Presence& presence_of(pthread_t thread) {
  return *pointer_to<Presence>(thread + (address_of(&t_presence) - pthread_self()));
}

}  // namespace dgcx::thread
