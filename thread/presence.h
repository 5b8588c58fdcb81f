// Whether a thread is running, as the stopper and the thread itself agree through one word.
//
//                 enter a region           stopper            stopper, if sure
//      kRunning  --------------->  kParked  ---->  kClaimed  ---------------->  kHeld
//         |      <---------------                     |                           |
//         |           leave                           | leave, or                 | leave
//         | stopper                                   | stopper in doubt          |
//         v                                           |                           v
//      kSignalled  <----------------------------------+                        kStopped
//         +------------------------- handler or safepoint ------------------------^
//
// Resuming turns kHeld into kParked, and kStopped into kRunning. The stopper must win kRunning ->
// kSignalled before it sends a signal, and the thread must win kRunning -> kParked before it
// blocks, so a stop signal interrupts a blocking region only when that is in doubt.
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
struct Whereabouts {
  // The thread's stack is in use from here up.
  uintptr_t stack_top = 0;
  // A signal's frame, with every register, and the red zone. Or the alternate stack that holds
  // them.
  uintptr_t side_begin = 0;
  uintptr_t side_end = 0;
  // For the host, during a pause.
  mutable void* host_word = nullptr;
  // For a region: later frames overwrite this if the thread has jumped out.
  uintptr_t witness = ~address_of(this);

  DGCX_READS_ANY_MEMORY bool is_intact() const { return witness == ~address_of(this); }
};

// Why a thread in a region cannot touch the heap, for as long as it stays there.
enum class Region : uint8_t {
  kSealed,    // It is in dgcx's own code, with every signal blocked.
  kLibcWait,  // It is in one of libc's waits.
  kPromised,  // The program says so.
};

struct Presence {
  enum State : uint32_t { kRunning, kParked, kClaimed, kHeld, kSignalled, kStopped, kEnded };

  // Sequentially consistent throughout. A change publishes `whereabouts`, the stack under it, and
  // `region`.
  Futex state{kRunning};
  // For the stopper: the thread's CPU time when it was last found asleep in its wait.
  uint32_t asleep_at = 0;
  // Relaxed: the stopper may read these as the thread leaves, and then loses the race for `state`.
  std::atomic<const Whereabouts*> whereabouts{nullptr};
  std::atomic<Region> region{};
  bool is_in_stop_handler = false;  // For the thread itself.
  // The alternate signal stack, as a handler of the program's last saw it.
  uint32_t alternate_stack_size = 0;
  uintptr_t alternate_stack_end = 0;

  void describe(const Whereabouts* where, Region why) {
    whereabouts.store(where, std::memory_order_relaxed);
    region.store(why, std::memory_order_relaxed);
  }
};

inline DGCX_THREAD_LOCAL Presence t_presence;

// The thread must not have been joined.
inline Presence& presence_of(pthread_t thread) {
  return *pointer_to<Presence>(thread + (address_of(&t_presence) - pthread_self()));
}

}  // namespace dgcx::thread
