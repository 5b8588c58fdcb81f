// Three steps lead to a stopped world, and each needs the one before.
//
//   CollectionLock  no other thread starts a pause, or reads the accounts of one
//   Quiescence      no other thread is in a slow path, so the heap and the roots are whole
//   Pause           no other thread of the host's runs at all
//
// Stopping a thread by a signal is safe only after the second: a thread that is stopped with one of
// the collector's locks would never release it.
#pragma once

#include <array>

#include "base/reentrant_lock.h"
#include "gcx/mutator/fork_alarm.h"
#include "gcx/policy/setup.h"
#include "thread/gate.h"
#include "thread/stopper.h"

namespace dgcx::gcx {

class CollectionLock {
 public:
  explicit constexpr CollectionLock(const ForkAlarm& fork_alarm) : fork_alarm_(fork_alarm) {}

  // Its holder may be waiting for this thread to stop, so the wait is a safepoint.
  void lock() {
    fork_alarm_.check();
    while (!lock_.try_lock_for(thread::safepoint_interval())) thread::safepoint();
  }

  void unlock() { lock_.unlock(); }
  bool is_mine() const { return lock_.is_mine(); }

 private:
  const ForkAlarm& fork_alarm_;
  ReentrantLock lock_{Rank::kCollection};
};

class World {
 public:
  // In their order: every lock under which a thread changes what a pause reads.
  using Locks = std::array<Lock*, 4>;

  constexpr World(const Setup& setup, const CollectionLock& collection_lock, Locks locks)
      : setup_(setup), collection_lock_(collection_lock), locks_(locks) {}

  void quiesce() {
    DGCX_CHECK(collection_lock_.is_mine());
    thread::close_gate();
    for (Lock* lock : locks_) lock->lock();
  }

  void end_quiescence() {
    for (Lock* lock : locks_) lock->unlock();
    thread::open_gate();
  }

  // Between those two.
  void stop() { setup_.host->stop_world(); }
  void resume() { setup_.host->resume_world(); }

 private:
  const Setup& setup_;
  const CollectionLock& collection_lock_;
  Locks locks_;
};

class Quiescence {
 public:
  explicit Quiescence(World& world) : world_(world) { world_.quiesce(); }
  Quiescence(const Quiescence&) = delete;
  Quiescence& operator=(const Quiescence&) = delete;
  ~Quiescence() { world_.end_quiescence(); }

 protected:
  World& world_;
};

// The world is stopped for the life of this object, or until release(), so a function that takes
// one needs no other proof. Inside: no malloc, and no lock that a stopped thread could hold.
class Pause : public Quiescence {
 public:
  // The calling thread's registers are on its stack, which is in use from `stack_top` up.
  Pause(World& world, uintptr_t stack_top, Duration start = now())
      : Quiescence(world), stack_top_(stack_top), start_(start) {
    world_.stop();
  }
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;
  ~Pause() { release(); }

  uintptr_t stack_top() const { return stack_top_; }
  Duration start() const { return start_; }

  // Lets the threads run on, up to their next slow paths. It is only a Quiescence from then on.
  // Returns when that first happened.
  Duration release() {
    if (end_ == kNever) {
      world_.resume();
      end_ = now();
    }
    return end_;
  }

 private:
  uintptr_t stack_top_;
  Duration start_;
  Duration end_ = kNever;
};

}  // namespace dgcx::gcx
