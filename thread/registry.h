// The threads that have called into dgcx. A thread joins on first use and leaves when it exits.
#pragma once

#include <pthread.h>

#include "base/compiler.h"
#include "base/futex.h"
#include "base/lock.h"
#include "base/math.h"

namespace dgcx::thread {

// Members are recycled and never unmapped.
struct alignas(kCacheLineSize) Member {
  Futex busy{0};  // Non-zero while the thread is inside the gate.
  pthread_t handle{};

  // State that the layer above keeps for the thread. It stays with a recycled member.
  void* client = nullptr;
  // Runs when the thread exits: on that thread, or in the child of a fork that did not copy it.
  void (*on_exit)(Member&) = nullptr;

  // Owned by world.cc. The stack's end is 0 unless the thread is attached.
  uintptr_t stack_end = 0;
  uintptr_t stack_limit = 0;  // It never grows below this.
  Member* next_attached = nullptr;
  void (*on_exit_attached)(Member&) = nullptr;

  bool exit_deferred = false;
  bool keeps_process_alive = false;

  // Guarded by the registry lock.
  Member* next = nullptr;
  Member* previous = nullptr;
};

inline DGCX_THREAD_LOCAL Member* t_current = nullptr;

// The calling thread's member, or null if it has none yet.
inline Member* current() { return t_current; }

enum class Owner : bool { kProgram, kDgcx };

// The calling thread's member, made if need be. Null without memory. Waits out a pause.
Member* enroll(Owner owner = Owner::kProgram);
// No lock, so it is only a hint.
unsigned member_count();

// The last of the program's members calls this as it exits, holding no lock. If dgcx's own threads
// were left, the process would never end.
void on_last_exit(void (*callback)());
bool has_main_thread_exited();

// Guards the list of members. Closing the gate takes it, so the list is fixed during a pause.
Lock& registry_lock();

// Needs the registry lock.
Member* first_member();

// Before the code is unloaded: threads that exit from now on make no call into it.
void remove_exit_callback();

// In the child of a fork, holding no lock: retires every member but the caller's.
void forget_other_threads();

}  // namespace dgcx::thread
