#pragma once

#include "gcx/process/fork.h"
#include "gcx/process/process.h"
#include "thread/gate.h"
#include "thread/stopper.h"

namespace dgcx::gcx {

// Holds the collection lock. Its holder may be waiting for this thread to stop, so the wait is a
// safepoint.
class CollectionLocked {
 public:
  CollectionLocked() { lock(); }
  CollectionLocked(const CollectionLocked&) = delete;
  CollectionLocked& operator=(const CollectionLocked&) = delete;
  ~CollectionLocked() { g_collection_lock.unlock(); }

  static void lock() {
    notice_fork();
    while (!g_collection_lock.try_lock_for(std::chrono::milliseconds(10))) thread::safepoint();
  }
};

// No other thread is changing the heap, the roots or the weak references. Needs the collection
// lock.
class Quiescence {
 public:
  Quiescence() { begin(); }
  Quiescence(const Quiescence&) = delete;
  Quiescence& operator=(const Quiescence&) = delete;
  ~Quiescence() { end(); }

  static void begin() {
    thread::close_gate();
    for (Lock* lock : locks()) lock->lock();
  }

  static void end() {
    for (Lock* lock : locks()) lock->unlock();
    thread::open_gate();
  }

 private:
  static std::array<Lock*, 4> locks() {
    return {&g_heap.growth_lock(), &g_heap.lock(), &g_roots.lock(), &g_weak_references.lock()};
  }
};

// The world is stopped for the life of this object. Inside: no malloc, and no lock that a stopped
// thread could hold.
class Pause {
 public:
  Pause() { g_host->stop_world(); }
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;
  ~Pause() { g_host->resume_world(); }

 private:
  Quiescence quiescence_;
};

}  // namespace dgcx::gcx
