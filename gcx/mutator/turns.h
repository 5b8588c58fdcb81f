// Rule "one turn at a time". A thread takes a turn in order to collect, and keeps it until it has
// run the finalizer of everything that it found dead. So between turns nothing is dead and waiting,
// and to wait for a turn's end is to wait for finalizers.
//
// A turn is no lock in the sense of rule "foreign locks". It lasts through calls into the program,
// which may take any lock, and it ends however those do. Nobody waits for it holding one of dgcx's.
#pragma once

#include "base/compiler.h"
#include "base/function_ref.h"
#include "base/futex.h"
#include "base/unwind.h"

namespace dgcx::gcx {

inline DGCX_THREAD_LOCAL bool t_has_turn = false;

class Turns {
 public:
  using Work = FunctionRef<void()>;

  // For a host whose exceptions run no cleanups. A turn that makes no progress for a second is then
  // taken for lost: nobody waits for it, and what follows runs without one.
  void allow_for_lost_turns(bool allow) { may_be_lost_ = allow; }
  void note_progress() { progress_.store(progress_.load(kAnyOrder) + 1, kAnyOrder); }

  // Calls body() in a new turn, or in the one that this thread has.
  template <typename Body>
  void during(Body body) {
    if (t_has_turn || !begin()) return body();
    with_cleanup(body, [this] { end(); });
  }

  // Likewise calls first() and then rest(). For the first, hold() also holds a foreign lock, and
  // that is never waited for in a new turn: its owner may be waiting for one.
  void during(FunctionRef<void(Work)> hold, Work first, Work rest);

  // Returns once another thread's turn that is under way has ended. False if it seems lost.
  bool wait();
  bool is_free() const { return count_ % 2 == 0; }

  // Does nothing if this thread has no turn.
  void end();

  // Around fork(), so that the child is left with no finalizer pending and no foreign lock held.
  void begin_for_fork();
  void end_for_fork();
  void forget_other_threads();

 private:
  // Of a number that is only compared with itself.
  static constexpr auto kAnyOrder = std::memory_order_relaxed;

  bool try_begin();
  bool begin();

  // Sequentially consistent: a thread that disables collections and then finds no turn under way
  // must be seen by whoever begins the next. Likewise for the two counts of threads.
  Futex count_{0};  // Odd during a turn.
  std::atomic<unsigned> waiters_{0};
  std::atomic<unsigned> approaching_{0};  // They may hold a foreign lock, and have no turn yet.

  bool is_for_fork_ = false;  // Guarded by the turn.
  bool may_be_lost_ = false;
  std::atomic<size_t> progress_{1};
  std::atomic<size_t> lost_at_{0};
};

}  // namespace dgcx::gcx
